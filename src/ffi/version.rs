//! What the library says of itself.

use crate::simd::VectorBackend;
use core::ffi::c_char;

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
    VectorBackend::detect().name().as_ptr()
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
    use core::ffi::CStr;

    #[test]
    fn c_names_the_backend_that_rust_does() {
        // SAFETY: the result is a static C string.
        let name = unsafe { CStr::from_ptr(pglzx_backend()) };
        assert_eq!(name.to_str(), Ok(crate::Backend::detect().name()));
    }
}
