//! Grows one String by many small appends.
fn main() {
    let mut text = String::new();
    for _ in 0..10_000 {
        text.push_str(std::hint::black_box("12345678")); // GROWS
    }
    println!("{}", std::hint::black_box(&text).len());
}
