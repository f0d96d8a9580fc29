//! Keeps parts of a kernel in functions of their own, which still have the backend's instructions.
//! Inlined into one function, the parser's loops spill each other's registers.
//!
//! For the sake of its stack, a debug build also leaves the most used helpers out of line: without
//! optimisation, each inlined copy has slots of its own.

use crate::simd::{Kernel, Simd};

/// Evaluates an expression in a function of its own. All that it calls is `#[inline(always)]`.
macro_rules! outlined {
    ($simd:expr, $body:expr) => {
        $crate::delta::outline::run_closure(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use outlined;

/// Runs a kernel from within another. The compiler would merge two functions that have the same
/// instructions enabled, frames and all; this one has none, and keeps them apart.
#[inline(never)]
pub(super) fn run_apart<S: Simd, K: Kernel>(simd: S, kernel: K) -> K::Output {
    simd.run(kernel)
}

#[inline(always)]
pub(super) fn run_closure<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    run_apart(simd, Closure(body))
}

struct Closure<F>(F);

impl<T, F: FnOnce() -> T> Kernel for Closure<F> {
    type Output = T;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> T {
        self.0()
    }
}
