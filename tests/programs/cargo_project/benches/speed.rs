fn main() {
    let mut boxes = Vec::with_capacity(70);
    for number in 0..70u64 {
        boxes.push(Box::new(number)); // IN A BENCHMARK
    }
    println!("{:p}", boxes[69]);
}
