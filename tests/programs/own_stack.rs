// A test that starts a thread on a stack of its own making, as a C library might.
// BUILD: --test
use std::ptr::{null_mut, read_volatile};

type Attributes = [usize; 16];
type Start = extern "C" fn(usize) -> usize;

extern "C" {
    fn pthread_attr_init(attributes: *mut Attributes) -> i32;
    fn pthread_attr_setstack(attributes: *mut Attributes, base: *mut u128, size: usize) -> i32;
    fn pthread_create(thread: *mut usize, attributes: *const Attributes, start: Start, argument: usize) -> i32;
    fn pthread_join(thread: usize, result: *mut usize) -> i32;
}

extern "C" fn work(size: usize) -> usize {
    let block = vec![1u8; size]; // WORK
    unsafe { read_volatile(block.as_ptr()) }.into()
}

#[test]
fn lends_a_stack() {
    let mut stack = vec![0u128; 1 << 16];
    let mut attributes = [0; 16];
    let mut thread = 0;
    unsafe {
        assert_eq!(pthread_attr_init(&mut attributes), 0);
        assert_eq!(pthread_attr_setstack(&mut attributes, stack.as_mut_ptr(), 16 * stack.len()), 0);
        assert_eq!(pthread_create(&mut thread, &attributes, work, 700), 0);
        assert_eq!(pthread_join(thread, null_mut()), 0);
    }
}
