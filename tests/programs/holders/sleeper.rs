//! Keeps its blocks in a local variable, and sleeps in the standard library, whose frames need the frame pointer.
use std::time::Duration;

#[inline(never)]
fn gather() -> usize {
    let mut kept: Vec<Vec<u8>> = Vec::new();
    for _ in 0..4000 {
        kept.push(vec![1; 3000]);
    }
    while !std::path::Path::new("stop").exists() {
        unsafe { std::ptr::read_volatile(&&mut kept) };
        std::thread::sleep(Duration::from_millis(50));
    }
    kept.len()
}

fn main() {
    assert_eq!(gather(), 4000);
}
