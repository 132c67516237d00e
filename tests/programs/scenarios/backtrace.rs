// Works for a while with little memory, and then panics.
use std::{hint::black_box, thread::sleep, time::Duration};

fn main() {
    for id in 0..60 {
        black_box(format!("message {id}"));
        sleep(Duration::from_millis(10));
    }
    panic!("bad message");
}
