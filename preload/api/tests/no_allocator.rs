//! `count` without its allocator.

#[test]
#[should_panic(expected = "#[global_allocator]")]
fn counting_is_refused() {
    heapprof::count(|| vec![1]);
}
