//! Hints to the optimiser. Each was measured, and none changes a result.

/// Marks the path that calls it as the unlikely one.
#[cold]
#[inline(always)]
pub(crate) fn cold() {}

/// Returns `value`, but hides how it was computed. That pins the order of a sum, and keeps a loop
/// from being unrolled. `black_box` would do both, at the cost of a trip through memory.
#[inline(always)]
#[allow(unused_mut, clippy::pointers_in_nomem_asm_block)]
pub(crate) fn opaque(mut value: *const u8) -> *const u8 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is empty.
    unsafe {
        core::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}

/// Does nothing, but the compiler cannot merge the code before it with that of another branch.
#[inline(always)]
pub(crate) fn opaque_effect() {
    core::hint::black_box(());
}

/// Asks for the cache line at `address`, which need not be readable.
#[inline(always)]
#[allow(unused_variables)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has SSE, and a prefetch never faults.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
}
