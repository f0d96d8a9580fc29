//! What a call may use inside a critical section: no allocator, and little stack.

use pglzx::columnar::{self, Decoder, Encoder};
use pglzx::{Backend, CompressError, Compressor, DecompressError, Decompressor, Level, Strategy};
use pglzx_testkit::check::columnar::LEVELS;
use pglzx_testkit::columnar::pages;
use pglzx_testkit::data::{self, Kind};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// While this is set, the thread's allocations fail and are counted.
    static DENIED: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Deniable;

// SAFETY: each call either fails or is the system allocator's.
unsafe impl GlobalAlloc for Deniable {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(count) = DENIED.get().filter(|_| !std::thread::panicking()) {
            DENIED.set(Some(count + 1));
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Deniable = Deniable;

/// Runs `call` with no memory to be had, and counts its requests.
fn starved<T>(call: impl FnOnce() -> T) -> (T, usize) {
    DENIED.set(Some(0));
    let result = call();
    (result, DENIED.take().unwrap())
}

#[test]
fn calls_into_a_buffer_allocate_nothing() {
    for len in [300, 8192, 70_000] {
        let src = Kind::Json.generate(&mut data::rng(1), len);
        let (mut dst, mut raw) = (Box::new_uninit_slice(len), vec![0; len]);
        for (backend, &level) in
            Backend::available().flat_map(|b| Level::ALL.iter().map(move |l| (b, l)))
        {
            let compressor = Compressor::new(level).strategy(Strategy::ALWAYS).backend(backend);
            let mut workspace = Box::new_uninit_slice(compressor.workspace_size(len));
            let outcome = starved(|| {
                let stream = match level {
                    Level::Max => {
                        compressor.compress_with_workspace(&src, &mut dst, &mut workspace)
                    }
                    _ => compressor.compress_into_uninit(&src, &mut dst),
                };
                let decoder = Decompressor::new().backend(backend);
                stream.map(|stream| decoder.decompress_into(stream, &mut raw))
            });
            assert_eq!(outcome, (Ok(Ok(len)), 0), "{level} on {backend}");
        }
    }
}

#[test]
fn columnar_calls_into_a_buffer_allocate_nothing() {
    let rng = &mut data::rng(2);
    let (text, mut is_columnar) = (Kind::Json.generate(rng, 70_000), [0; 2]);
    for page in (0..40).map(|_| pages::any(rng)).chain([text]) {
        let (mut dst, mut raw) = (vec![0; columnar::bound(page.len())], vec![0; page.len()]);
        for (backend, level) in Backend::available().flat_map(|b| LEVELS.map(|l| (b, l))) {
            let outcome = starved(|| {
                let len = Encoder::new(level).backend(backend).encode_into(&page, &mut dst)?;
                Decoder::new().backend(backend).decode_into(&dst[..len], &mut raw)
            });
            assert_eq!(outcome, (Ok(page.len()), 0), "{level} on {backend}");
            is_columnar[usize::from(columnar::is_columnar(&dst))] += 1;
        }
    }
    assert!(!is_columnar.contains(&0));
}

#[test]
fn a_failed_allocation_is_an_error() {
    let (src, mut dst) = ([0; 8192], [0; 8196]);
    let out_of_memory = (Some(CompressError::OutOfMemory), 1);
    assert_eq!(starved(|| pglzx::compress(&src, Level::Fast).err()), out_of_memory);
    assert_eq!(starved(|| pglzx::compress_into(&src, &mut dst, Level::Max).err()), out_of_memory);

    let stream = pglzx::compress(&src, Level::Fast).unwrap();
    let outcome = starved(|| pglzx::decompress(&stream, src.len()));
    assert_eq!(outcome, (Err(DecompressError::OutOfMemory), 1));

    let out_of_memory = (Err(columnar::Error::OutOfMemory), 1);
    assert_eq!(starved(|| columnar::encode(&src, Level::Fast)), out_of_memory);
    assert_eq!(starved(|| columnar::decode(&[1, 0, 0, 1, 0, 0, 0, 0], 24)), out_of_memory);
}

#[test]
fn a_raw_size_that_the_stream_cannot_reach_is_not_allocated() {
    let (stream, expected) = ([0x02, b'a', 0x00, 0x01], usize::MAX / 2);
    let too_short = DecompressError::TooShort { decoded: 4, expected };
    assert_eq!(pglzx::decompress(&stream, expected), Err(too_short));
    assert_eq!(pglzx::decompress_partial(&stream, usize::MAX).unwrap(), b"aaaa");
}
