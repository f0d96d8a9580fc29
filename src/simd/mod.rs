//! Vector code, grouped by backend. The algorithms elsewhere are written once, over [`Simd`].
//!
//! [`ops`] and [`lanes`] define each operation in plain code, a file in [`backend`] has one CPU's
//! faster forms, and `tests` holds every backend to the definitions. So the CPU never shows in the
//! output.

mod backend;
mod lanes;
mod ops;
#[cfg(test)]
mod tests;

pub use backend::Backend;
pub(crate) use backend::VectorBackend;
#[cfg(any(test, feature = "unstable-ablation"))]
pub(crate) use backend::reference::Reference;
pub(crate) use {lanes::*, ops::*};

/// One call of an algorithm, with its arguments, before a backend is chosen for it.
pub(crate) trait Kernel {
    type Output;

    /// The algorithm. It and all that it calls must be `#[inline(always)]`, since an ordinary
    /// function is compiled without the backend's instructions.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// A choice of backend that is made at run time.
///
/// [`Backend`] is any backend, and [`VectorBackend`] any but the reference. The C functions use
/// only the second, which keeps the reference's copy of each kernel out of libpglzx.
pub(crate) trait Dispatch: Copy {
    fn run<K: Kernel>(self, kernel: K) -> K::Output;
}

/// Evaluates an expression in a function of its own, which has the instructions of `simd`.
///
/// This is the one way to keep a part of a kernel out of line, so that a hot loop has the registers
/// to itself, or a rare path its own stack frame. As in a [`Kernel`], all that the expression calls
/// must be `#[inline(always)]`. Put `move` before it to pass its variables by value.
macro_rules! outlined {
    ($simd:expr, move $body:expr) => {
        $simd.call(
            #[inline(always)]
            move || $body,
        )
    };
    ($simd:expr, $body:expr) => {
        $simd.call(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use outlined;
