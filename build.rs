//! With the feature `header`, generates the C header from `src/ffi`. Otherwise does nothing.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "header")]
    header::generate();
}

#[cfg(feature = "header")]
mod header {
    use std::{env, path::PathBuf};

    /// Names the file to write. Without it the header goes to `OUT_DIR`.
    const DESTINATION: &str = "PGLZX_HEADER";

    pub fn generate() {
        let path = env::var_os(DESTINATION).map(PathBuf::from).unwrap_or_else(|| {
            PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("pglzx.h")
        });
        println!("cargo::rerun-if-env-changed={DESTINATION}");
        for watched in ["src/ffi", "cbindgen.toml", &path.to_string_lossy()] {
            println!("cargo::rerun-if-changed={watched}");
        }

        let mut config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml");
        config.after_includes = config.after_includes.map(|text| {
            text.replace("@VERSION@", env!("CARGO_PKG_VERSION"))
                .replace("@MAJOR@", env!("CARGO_PKG_VERSION_MAJOR"))
                .replace("@MINOR@", env!("CARGO_PKG_VERSION_MINOR"))
                .replace("@PATCH@", env!("CARGO_PKG_VERSION_PATCH"))
        });
        cbindgen::Builder::new()
            .with_config(config)
            .with_src("src/ffi/mod.rs")
            .generate()
            .expect("cbindgen reads src/ffi")
            .write_to_file(path);
    }
}
