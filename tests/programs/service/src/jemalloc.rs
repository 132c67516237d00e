//! jemalloc as a global allocator, under the names that Rust's jemalloc crates give it.
use std::alloc::{GlobalAlloc, Layout};
use std::os::raw::c_int;

#[link(name = "rjem", kind = "static")]
extern "C" {
    fn _rjem_mallocx(size: usize, flags: c_int) -> *mut u8;
    fn _rjem_rallocx(block: *mut u8, size: usize, flags: c_int) -> *mut u8;
    fn _rjem_sdallocx(block: *mut u8, size: usize, flags: c_int);
}

pub struct Jemalloc;

fn flags(layout: Layout) -> c_int {
    layout.align().trailing_zeros() as c_int
}

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        _rjem_mallocx(layout.size(), flags(layout))
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        _rjem_rallocx(block, size, flags(layout))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        _rjem_sdallocx(block, layout.size(), flags(layout))
    }
}
