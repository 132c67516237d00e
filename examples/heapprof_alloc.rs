//! Shows heapprof the blocks of a global allocator that it does not know.
//!
//! The `heapprof` crate has the same wrapper, and suits every edition. Up to edition 2021, you can instead copy
//! this file into your crate, and wrap the allocator that you already have:
//!
//! ```ignore
//! mod heapprof_alloc;
//!
//! #[global_allocator]
//! static ALLOCATOR: heapprof_alloc::Reported<Arena> = heapprof_alloc::Reported(Arena);
//! ```
//!
//! Without heapprof, each call costs one load and one branch. `System`, jemalloc and mimalloc need no wrapper.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::os::raw::{c_char, c_int};
use std::sync::atomic::{AtomicUsize, Ordering};

// The request numbers of heapprof.h.
const ALLOCATION: c_int = 1;
const FREE: c_int = 2;
const RESIZE_START: c_int = 3;
const RESIZE_END: c_int = 4;

const ABSENT: usize = 0;
const UNKNOWN: usize = 1;

static ENTRY: AtomicUsize = AtomicUsize::new(UNKNOWN);

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlerror() -> *mut c_char;
}

/// dlsym allocates only through C's malloc, so this cannot come back into the wrapper.
#[cold]
unsafe fn find_entry() -> usize {
    let entry = dlsym(std::ptr::null_mut(), b"heapprof_request\0".as_ptr().cast()) as usize;
    if entry == ABSENT {
        dlerror();
    }
    ENTRY.store(entry, Ordering::Relaxed);
    entry
}

pub struct Reported<A>(pub A);

// A macro, so that no frame of this file but the allocator's own methods stands between heapprof and your line.
macro_rules! send {
    ($request:expr, $block:expr, $size:expr) => {{
        let mut entry = ENTRY.load(Ordering::Relaxed);
        if entry == UNKNOWN {
            entry = find_entry();
        }
        if entry != ABSENT {
            let request = std::mem::transmute::<usize, unsafe extern "C" fn(c_int, *const u8, usize)>(entry);
            request($request, $block, $size);
        }
    }};
}

unsafe impl<A: GlobalAlloc> GlobalAlloc for Reported<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = self.0.alloc(layout);
        send!(ALLOCATION, block, layout.size());
        block
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let block = self.0.alloc_zeroed(layout);
        send!(ALLOCATION, block, layout.size());
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        send!(FREE, block, 0);
        self.0.dealloc(block, layout);
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        send!(RESIZE_START, old, 0);
        let block = self.0.realloc(old, layout, size);
        if block.is_null() {
            send!(RESIZE_END, old, layout.size());
        } else {
            send!(RESIZE_END, block, size);
        }
        block
    }
}
