//! The wrapper that reports an allocator's blocks.

use crate::recorder::{send, Request};
use std::alloc::{GlobalAlloc, Layout};

/// Shows heapprof the blocks of a global allocator that it does not know.
///
/// The system's allocator, jemalloc, mimalloc and tcmalloc need no wrapper.
///
/// ```
/// # use std::alloc::System as Arena;
/// #[global_allocator]
/// static ALLOCATOR: heapprof::Reported<Arena> = heapprof::Reported(Arena);
/// ```
#[derive(Debug, Default)]
pub struct Reported<A>(pub A);

// SAFETY: each method passes its call on unchanged, and the recorder never touches a block.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Reported<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe {
            let block = self.0.alloc(layout);
            send(Request::Allocation, block, layout.size());
            block
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            let block = self.0.alloc_zeroed(layout);
            send(Request::Allocation, block, layout.size());
            block
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            send(Request::Free, block, 0);
            self.0.dealloc(block, layout);
        }
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            send(Request::ResizeStart, old, 0);
            let block = self.0.realloc(old, layout, size);
            if block.is_null() {
                send(Request::ResizeEnd, old, layout.size());
            } else {
                send(Request::ResizeEnd, block, size);
            }
            block
        }
    }
}
