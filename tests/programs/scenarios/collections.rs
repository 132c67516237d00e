// Scenarios in Rust, run like those of scenario.h. A name starts with the verdict that is due.
use std::collections::HashMap;
use std::hint::black_box;
use std::time::Duration;

#[derive(Clone, Copy)]
struct Scale {
    size: usize,
    length: u64,
}

fn serve(rounds: usize, scale: Scale) {
    for _ in 0..rounds {
        for _ in 0..50 {
            black_box(vec![1u8; 1500]);
        }
        std::thread::sleep(Duration::from_millis(5 * scale.length));
    }
}

fn growing_vec(scale: Scale) {
    let mut history = Vec::new();
    for _ in 0..100 {
        for i in 0..45_000 * scale.size {
            history.push(i); // BLAME leak-vec
        }
        serve(1, scale);
    }
    black_box(history);
}

fn growing_map(scale: Scale) {
    let mut seen = HashMap::new();
    for round in 0..100 {
        for i in 0..4000 * scale.size {
            seen.insert((round, i), [1u8; 48]); // BLAME leak-hash-map
        }
        serve(1, scale);
    }
    black_box(seen);
}

fn kept_names(scale: Scale) {
    let count = 40_000 * scale.size;
    let mut rows = Vec::with_capacity(count);
    let mut names = Vec::with_capacity(count);
    for i in 0..count {
        rows.push(vec![1u8; 1200]);
        if i % 2 == 0 {
            names.push("customer".repeat(4)); // BLAME fragmentation-names
        }
    }
    drop(black_box(rows));
    serve(100, scale);
    black_box(names);
}

fn formatted_keys(scale: Scale) {
    for i in 0..1_500_000 * scale.size {
        black_box(format!("key-{}", i % 1000)); // BLAME churn-format
    }
}

fn collected(scale: Scale) {
    serve(60, scale);
    let all: Vec<usize> = (0..8_000_000 * scale.size).collect(); // BLAME spike-collect
    drop(black_box(all));
    serve(60, scale);
}

fn main() {
    let scenarios: [(&str, fn(Scale)); 5] = [
        ("leak-vec", growing_vec),
        ("leak-hash-map", growing_map),
        ("fragmentation-names", kept_names),
        ("churn-format", formatted_keys),
        ("spike-collect", collected),
    ];
    let arguments: Vec<String> = std::env::args().collect();
    let factor = |index: usize| arguments.get(index).map_or(1, |text| text.parse().unwrap());
    let scale = Scale { size: factor(2), length: factor(3) as u64 };
    match scenarios.iter().find(|scenario| arguments.get(1).map(String::as_str) == Some(scenario.0)) {
        Some(scenario) => scenario.1(scale),
        None => scenarios.iter().for_each(|scenario| println!("{}", scenario.0)),
    }
}
