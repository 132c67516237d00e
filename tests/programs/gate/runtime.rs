// Drops all that it makes. What is left belongs to the standard library.
use std::sync::mpsc::channel;

fn main() {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).unwrap();
    let (sender, receiver) = channel();
    let worker = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(5));
        sender.send(line).unwrap()
    });
    println!("{} {:?}", receiver.recv().unwrap(), std::thread::current().name());
    worker.join().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| eprint!("")).join().unwrap();
    });
}
