//! Images that were written once, and must decode for ever. Never regenerate them.

use pglzx_testkit::check::columnar::decoder;
use pglzx_testkit::columnar::{Feature, Features};
use std::{fs, path::Path, path::PathBuf};

/// The files whose names end in `.EXTENSION`, in order.
pub fn files(extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/columnar/golden");
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

/// `NAME.WRITER.image` decodes to `NAME.page`. The writer is a level, or `built` for `synthesise`.
#[test]
fn stored_images_decode_and_use_all_of_version_1() {
    let (paths, mut used) = (files("image"), Features::new());
    for path in &paths {
        let page = fs::read(path.with_extension("").with_extension("page")).unwrap();
        let (decoded, features) = decoder(&fs::read(path).unwrap(), page.len()).unwrap();
        assert!(decoded == page && !features.is_empty(), "{path:?}");
        used.extend(features);
    }
    assert_eq!(Feature::missing_from(&used), []);
    assert_eq!(paths.len(), 17);
}
