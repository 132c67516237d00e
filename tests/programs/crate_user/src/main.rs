//! Uses all of the crate that speaks to the recorder, under an allocator that heapprof cannot see.

use std::alloc::{GlobalAlloc, Layout};
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

const ARENA_BYTES: usize = 64 << 20;
static mut ARENA: [u8; ARENA_BYTES] = [0; ARENA_BYTES];

/// Never takes a block back.
struct Arena(AtomicUsize);

unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let offset = self.0.fetch_add(layout.size() + layout.align(), Ordering::Relaxed);
        assert!(offset + layout.size() + layout.align() <= ARENA_BYTES);
        unsafe {
            let start = std::ptr::addr_of_mut!(ARENA).cast::<u8>().add(offset);
            start.add(start.align_offset(layout.align()))
        }
    }
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: heapprof::Reported<Arena> = heapprof::Reported(Arena(AtomicUsize::new(0)));

#[inline(never)]
fn take(bytes: usize) -> Vec<u8> {
    let mut block = vec![0; bytes]; // TAKE
    unsafe { block.as_mut_ptr().write_volatile(1) };
    block
}

struct YieldOnce(bool);

impl Future for YieldOnce {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        match std::mem::replace(&mut self.0, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    }
}

struct Idle;

impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}

async fn serve(bytes: usize) {
    take(bytes);
    YieldOnce(false).await;
    heapprof::tagged("inner", async { take(3) }).await;
    take(bytes);
}

/// Polls each task once, with an untagged call after it.
fn poll_all(tasks: &mut [Pin<Box<dyn Future<Output = ()> + Send>>]) {
    let waker = Waker::from(Arc::new(Idle));
    for task in tasks {
        let _ = task.as_mut().poll(&mut Context::from_waker(&waker));
        take(1);
    }
}

fn main() {
    let outer = heapprof::pause();
    drop(heapprof::pause());
    take(999);
    drop(outer);

    let mut tasks: Vec<Pin<Box<dyn Future<Output = ()> + Send>>> = vec![
        Box::pin(heapprof::tagged("a", serve(100))),
        Box::pin(heapprof::tagged(format!("tenant {}", 7), serve(2000))),
    ];
    poll_all(&mut tasks);
    std::thread::spawn(move || poll_all(&mut tasks)).join().unwrap();

    heapprof::phase("closing");
    let _tag = heapprof::tag(&"guarded, and more"[..7]);
    take(40).reserve_exact(60); // GROW
    println!("{}", heapprof::is_loaded());
}

#[cfg(test)]
mod tests {
    fn take_many(count: usize) {
        for _ in 0..count {
            super::take(10);
        }
    }

    #[test]
    fn parses_a_header_with_few_fields() {
        take_many(20);
    }

    #[test]
    fn parses_a_header_with_many_fields() {
        take_many(300);
    }

    #[test]
    fn parses_in_threads_of_its_own() {
        let start_inner = || std::thread::spawn(|| take_many(4000)).join();
        std::thread::spawn(start_inner).join().unwrap().unwrap();
    }

    #[inline(never)]
    fn descend(depth: usize) -> usize {
        if depth == 0 {
            return super::take(10).len();
        }
        unsafe { std::ptr::read_volatile(&descend(depth - 1)) }
    }

    #[test]
    fn parses_beyond_the_depth_of_a_stack() {
        take_many(1);
        descend(600);
    }

    #[test]
    #[ignore]
    fn fails() {
        panic!();
    }
}
