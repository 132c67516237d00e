// Links jemalloc statically, as its crate does, and reports its blocks through the example's wrapper.
// BUILD: -lstatic=jemalloc_pic
#[path = "../../examples/heapprof_alloc.rs"]
mod heapprof_alloc;

use std::alloc::{GlobalAlloc, Layout};
use std::hint::black_box;

extern "C" {
    fn mallocx(size: usize, flags: i32) -> *mut u8;
    fn rallocx(block: *mut u8, size: usize, flags: i32) -> *mut u8;
    fn dallocx(block: *mut u8, flags: i32);
}

struct Jemalloc;

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        mallocx(layout.size(), layout.align().trailing_zeros() as i32)
    }
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        dallocx(block, 0)
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        rallocx(block, size, layout.align().trailing_zeros() as i32)
    }
}

#[global_allocator]
static ALLOCATOR: heapprof_alloc::Reported<Jemalloc> = heapprof_alloc::Reported(Jemalloc);

fn main() {
    let mut text = String::new();
    for _ in 0..1000 {
        black_box(vec![0u8; 300]); // ZEROED
        text.push_str(black_box("12345678")); // GROWN
    }
    println!("{}", text.len());
}
