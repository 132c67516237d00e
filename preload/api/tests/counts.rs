//! `count` with its allocator in place.

use heapprof::{count, Counted, Counts};

#[global_allocator]
static ALLOCATOR: Counted = Counted(std::alloc::System);

/// A block that no optimiser leaves out.
fn block(bytes: usize) -> Vec<u8> {
    let mut block = vec![0; bytes];
    unsafe { block.as_mut_ptr().write_volatile(1) };
    block
}

fn figures(counts: Counts) -> (u64, u64, u64, i64) {
    let Counts { calls, bytes, .. } = counts;
    (calls, bytes, counts.peak_bytes, counts.live_bytes)
}

#[test]
fn the_peak_is_the_most_held_at_once() {
    let (kept, counts) = count(|| {
        drop((block(100), block(200)));
        block(50)
    });
    assert_eq!((kept.len(), figures(counts)), (50, (3, 350, 300, 50)));
}

#[test]
fn a_realloc_is_one_call_of_its_new_size() {
    let mut grown = block(100);
    let ((), counts) = count(|| grown.reserve_exact(900));
    assert_eq!(figures(counts), (1, 1000, 900, 900));
}

#[test]
fn freeing_an_older_block_lowers_the_level() {
    let older = block(1000);
    let (_kept, counts) = count(|| {
        drop(older);
        block(400)
    });
    assert_eq!(figures(counts), (1, 400, 0, -600));
}

#[test]
fn a_failed_call_does_not_count() {
    let (result, counts) = count(|| Vec::<u8>::new().try_reserve(1 << 62));
    assert_eq!((result.is_err(), figures(counts)), (true, (0, 0, 0, 0)));
}

#[test]
fn an_inner_count_adds_to_the_outer() {
    let (inner, outer) = count(|| {
        let _held = block(100);
        count(|| drop(block(30))).1
    });
    assert_eq!(figures(inner), (1, 30, 30, 0));
    assert_eq!(figures(outer), (2, 130, 130, 0));
}

#[test]
fn a_panic_in_an_inner_count_loses_nothing() {
    let (_, outer) = count(|| {
        drop(block(70_000));
        let fail = || std::panic::resume_unwind(Box::new(block(5000)));
        std::panic::catch_unwind(|| count(fail)).is_err()
    });
    assert!((75_000..76_000).contains(&outer.bytes), "{outer:?}");
}

#[test]
fn other_threads_do_not_count() {
    let (_, counts) = count(|| std::thread::spawn(|| block(1 << 20).len()).join());
    assert!((1..10_000).contains(&counts.bytes), "{counts:?}");
}
