//! Streams that were written once, and must decode for ever. Never regenerate them.

use pglzx_testkit::check;
use std::{fs, path::Path};

/// `NAME.WRITER.pglz` decodes to `NAME.raw`.
#[test]
fn stored_streams_decode() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/streams");
    let mut streams = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "pglz") {
            let stream = fs::read(&path).unwrap();
            let raw = fs::read(path.with_extension("").with_extension("raw")).unwrap();
            assert!(pglzx::decompress(&stream, raw.len()) == Ok(raw.clone()), "{path:?}");
            assert!(check::decoder(&stream, raw.len()), "{path:?}");
            streams += 1;
        }
    }
    assert_eq!(streams, 10);
}
