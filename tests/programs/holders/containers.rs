// Ends with containers that were filled and then mostly emptied, beside two that are full.
// BUILD: -Cdebuginfo=2
use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

struct State {
    samples: Vec<u64>,
    text: String,
    queue: VecDeque<[u64; 4]>,
    sessions: HashMap<u64, [u64; 3]>,
    full: Vec<u64>,
    slices: Vec<Box<[u64]>>,
    table: Box<[u8]>,
}

static STATE: Mutex<Option<State>> = Mutex::new(None);

fn main() {
    let mut state = State {
        samples: Vec::new(),
        text: String::new(),
        queue: VecDeque::new(),
        sessions: HashMap::new(),
        full: Vec::new(),
        slices: Vec::new(),
        table: vec![1; 300_000].into_boxed_slice(),
    };
    for id in 1..=1 << 16 {
        state.samples.push(id); // samples
        state.text.push_str("sixteen letters."); // text
        state.queue.push_back([id; 4]); // queue
        state.sessions.insert(id, [id; 3]); // sessions
        state.full.push(id); // full
    }
    for length in [16384, 8192, 4096] {
        let slice = vec![length as u64; length].into_boxed_slice(); // slice
        state.slices.push(slice);
    }
    state.samples.truncate(1 << 14);
    state.text.clear();
    state.queue.truncate(1 << 15);
    state.sessions.retain(|id, _| *id <= 100);
    *STATE.lock().unwrap() = Some(state);
}
