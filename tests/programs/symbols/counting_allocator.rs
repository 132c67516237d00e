// A global allocator of the user's own, which counts and then forwards.
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

struct Counting;
static BYTES: AtomicUsize = AtomicUsize::new(0);
static LAST: AtomicUsize = AtomicUsize::new(0);

#[inline(never)]
unsafe fn forward(layout: Layout) -> *mut u8 {
    let block = System.alloc(layout);
    BYTES.fetch_add(layout.size(), Ordering::Relaxed);
    block
}

unsafe impl GlobalAlloc for Counting {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = if layout.size() == 7777 { forward(layout) } else { System.alloc(layout) };
        LAST.store(block as usize, Ordering::Relaxed);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout)
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() {
    let direct: Vec<u8> = Vec::with_capacity(5555); // DIRECT
    let helped: Vec<u8> = Vec::with_capacity(7777); // HELPED
    println!("{:p} {:p} {}", direct.as_ptr(), helped.as_ptr(), BYTES.load(Ordering::Relaxed));
}
