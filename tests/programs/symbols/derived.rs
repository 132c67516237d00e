// Allocates through derived and hand-written traits, and on threads that run only std or only a library.
use std::{env, hint::black_box, thread};

#[derive(
    Clone, // a brace in a comment, }, does not end the type
    Debug,
)]
struct Order {
    note: String,
}

struct Ticket(Vec<u8>);

impl Clone for Ticket {
    fn clone(&self) -> Self {
        Ticket(self.0.clone()) // BY HAND
    }
}

fn main() {
    let order = Order { note: "n".repeat(1111) };
    let ticket = Ticket(vec![1; 2222]);
    black_box(black_box(&order).clone()); // CLONES ORDER
    black_box(black_box(&ticket).clone()); // CLONES TICKET
    for _ in 0..20 {
        thread::spawn(env::current_dir).join().unwrap().unwrap();
    }
}
