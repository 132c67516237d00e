// A store on a jemalloc whose functions have the prefix that Rust's crates give them. Its argument says what it does.
// With `--cfg wrapped` it also reports its blocks, through the example's wrapper.
#[cfg(wrapped)]
#[path = "../../../examples/heapprof_alloc.rs"]
mod heapprof_alloc;

use std::alloc::{GlobalAlloc, Layout};
use std::hint::black_box;
use std::io::{BufRead, Write};

extern "C" {
    fn _rjem_mallocx(size: usize, flags: i32) -> *mut u8;
    fn _rjem_rallocx(block: *mut u8, size: usize, flags: i32) -> *mut u8;
    fn _rjem_sdallocx(block: *mut u8, size: usize, flags: i32);
    fn malloc(size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

struct Jemalloc;

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        _rjem_mallocx(layout.size(), layout.align().trailing_zeros() as i32)
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        _rjem_sdallocx(block, layout.size(), layout.align().trailing_zeros() as i32)
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        _rjem_rallocx(block, size, layout.align().trailing_zeros() as i32)
    }
}

#[cfg(not(wrapped))]
#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

#[cfg(wrapped)]
#[global_allocator]
static ALLOCATOR: heapprof_alloc::Reported<Jemalloc> = heapprof_alloc::Reported(Jemalloc);

fn count(calls: usize) {
    for _ in 0..calls {
        black_box(Box::new([7u8; 300])); // BOXED
        unsafe { free(black_box(malloc(24))) }; // BY GLIBC
    }
    let mut text = String::new();
    for _ in 0..1000 {
        text.push_str(black_box("12345678")); // GROWN
    }
}

fn drain() {
    let backlog: Vec<_> = (0..60_000).map(|_| Box::new([1u8; 1000])).collect(); // BACKLOG
    drop(black_box(backlog));
    for _ in 0..40 {
        count(10);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("drain") => drain(),
        Some("serve") => {
            std::thread::spawn(|| loop {
                black_box(Box::new([1u8; 64])); // BUSY
            });
            println!("ready");
            for _ in std::io::stdin().lock().lines() {
                count(1000);
                println!("{}", unsafe { *(_rjem_mallocx as *const u8) });
            }
        }
        Some("write") => {
            let mut pipe = std::fs::File::create("pipe").unwrap();
            let writer = std::thread::spawn(move || pipe.write(&[0; 1_000_000]).unwrap());
            println!("ready");
            println!("{}", writer.join().unwrap());
        }
        _ => count(100_000),
    }
}
