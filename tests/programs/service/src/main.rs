//! A shop on tokio, with jemalloc linked in. One route fills a cache for ever, one makes `Arc` cycles, and one is innocent.
mod jemalloc;

use serde::Deserialize;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};
use tokio::sync::mpsc;

#[global_allocator]
static ALLOCATOR: jemalloc::Jemalloc = jemalloc::Jemalloc;

const ROUNDS: usize = 1750;

#[derive(Deserialize)]
struct Request {
    route: String,
    id: usize,
}

#[derive(Deserialize)]
struct Order {
    note: String,
}

struct Session {
    profile: Vec<u8>,
    cart: Mutex<Option<Arc<Cart>>>,
}

struct Cart {
    owner: Arc<Session>,
}

static ORDERS: Mutex<Option<HashMap<usize, Order>>> = Mutex::new(None);

async fn place_order(id: usize, body: &str) -> usize {
    tokio::task::yield_now().await;
    let order: Order = serde_json::from_str(body).unwrap(); // CACHED
    let length = order.note.len();
    let mut orders = ORDERS.lock().unwrap();
    orders.get_or_insert_with(HashMap::new).insert(id, order);
    length
}

async fn log_in() -> usize {
    let profile = vec![7; 12_288]; // IN CYCLE
    let cart = Mutex::new(None);
    let session = Arc::new(Session { profile, cart }); // OF THE SESSION
    tokio::task::yield_now().await;
    let owner = session.clone();
    let cart = Arc::new(Cart { owner }); // OF THE CART
    *session.cart.lock().unwrap() = Some(cart.clone());
    cart.owner.profile.len()
}

async fn quote(body: &str) -> usize {
    let order: Order = serde_json::from_str(body).unwrap(); // INNOCENT
    tokio::task::yield_now().await;
    order.note.len()
}

async fn serve(head: String, body: Arc<str>) -> usize {
    let request: Request = serde_json::from_str(&head).unwrap();
    heapprof::tagged(&request.route, async {
        match request.route.as_str() {
            "POST /orders" => place_order(request.id, &body).await,
            "POST /login" => log_in().await,
            _ => quote(&body).await,
        }
    })
    .await
}

fn send_requests(requests: mpsc::Sender<String>) {
    for id in 0..ROUNDS {
        for route in ["POST /orders", "POST /login", "GET /quote"] {
            let head = format!(r#"{{"route": "{route}", "id": {id}}}"#);
            requests.blocking_send(head).unwrap();
        }
        thread::sleep(Duration::from_micros(700));
    }
}

fn main() {
    let body: Arc<str> = format!(r#"{{"note": "{}"}}"#, "n".repeat(16_384)).into();
    let (sender, mut requests) = mpsc::channel(16);
    let client = thread::spawn(|| send_requests(sender));
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).build().unwrap();
    let mut served = 0;
    runtime.block_on(async {
        while let Some(head) = requests.recv().await {
            let task = tokio::spawn(serve(head, body.clone()));
            served += task.await.unwrap();
        }
    });
    client.join().unwrap();
    println!("served {served} bytes");
}
