fn main() {
    let mut boxes = Vec::with_capacity(1000);
    for number in 0..1000u64 {
        boxes.push(Box::new(number)); // IN MAIN
    }
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    println!("{:?} at {:p}", arguments, boxes[999]);
}

#[test]
fn makes_boxes() {
    let mut boxes = Vec::with_capacity(300);
    for number in 0..300u64 {
        boxes.push(Box::new(number)); // IN A TEST
    }
    println!("{:p}", boxes[299]);
}
