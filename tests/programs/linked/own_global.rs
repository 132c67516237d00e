// A global allocator that heapprof does not know. With `--cfg counting` it only passes its calls to the system's.
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Bump;

static mut SPACE: [u128; 1 << 20] = [0; 1 << 20];
static USED: AtomicUsize = AtomicUsize::new(0);

unsafe impl GlobalAlloc for Bump {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let offset = USED.fetch_add((layout.size() + 15) & !15, Relaxed);
        if cfg!(counting) {
            System.alloc(layout)
        } else {
            std::ptr::addr_of_mut!(SPACE).cast::<u8>().add(offset)
        }
    }
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: Bump = Bump;

fn main() {
    std::thread::spawn(|| std::hint::black_box(vec![1u8; 8 << 20]).len()).join().unwrap();
}
