// Makes 1000 boxes for each line of standard input, and answers with a line.
use std::io::BufRead;

fn main() {
    println!("ready");
    for _ in std::io::stdin().lock().lines() {
        for number in 0..1000u64 {
            drop(std::hint::black_box(Box::new(number))); // boxed
        }
        println!("done");
    }
}
