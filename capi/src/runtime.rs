//! What Rust needs in place of `std`: an allocator and a panic handler, both from libc.

use core::alloc::{GlobalAlloc, Layout};
use core::{ffi::c_void, panic::PanicInfo, ptr};

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(ptr: *mut c_void);
    safe fn abort() -> !;
}

/// Serves the one allocation that the library makes: the bytes of level `max`'s workspace.
struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

// SAFETY: `malloc` aligns a block for any basic type that fits in it, and other layouts fail.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > align_of::<usize>().min(layout.size()) {
            return ptr::null_mut();
        }
        malloc(layout.size()).cast()
    }

    unsafe fn dealloc(&self, ptr: *mut u8, _layout: Layout) {
        // SAFETY: `ptr` came from `alloc`, and so from `malloc`.
        unsafe { free(ptr.cast()) }
    }
}

/// Nothing reaches this, so the linker drops it: `make check` fails if the library imports `abort`.
#[panic_handler]
fn panic(_: &PanicInfo<'_>) -> ! {
    abort()
}
