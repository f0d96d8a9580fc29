//! What the library says of itself.

use crate::Backend;
use core::ffi::{CStr, c_char};

/// The library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The library's version as major * 10000 + minor * 100 + patch, like PGLZX_VERSION_NUMBER.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_version_number() -> i32 {
    const {
        number(env!("CARGO_PKG_VERSION_MAJOR")) * 10000
            + number(env!("CARGO_PKG_VERSION_MINOR")) * 100
            + number(env!("CARGO_PKG_VERSION_PATCH"))
    }
}

/// The vector instructions in use on this CPU: "avx2", "neon" or "portable". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_backend() -> *const c_char {
    backend_name(Backend::detect()).as_ptr()
}

fn backend_name(backend: Backend) -> &'static CStr {
    let names = [c"avx2", c"neon", c"portable", c"reference"];
    let same = |name: &&CStr| name.to_bytes() == backend.name().as_bytes();
    names.into_iter().find(same).unwrap_or(c"unknown")
}

const fn number(digits: &str) -> i32 {
    match i32::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => panic!("cargo's version is made of numbers"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_backend_has_its_name_in_c() {
        for backend in Backend::available() {
            assert_eq!(backend_name(backend).to_str(), Ok(backend.name()));
        }
    }
}
