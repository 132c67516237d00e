//! Counts that a test can assert.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// What a closure allocated. Sizes are the bytes that it asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Successful allocations. A realloc is one call of its new size.
    pub calls: u64,
    /// Their sizes, summed.
    pub bytes: u64,
    /// The most that `live_bytes` was at any moment.
    pub peak_bytes: u64,
    /// The bytes allocated less those freed. Freeing older blocks can make it negative.
    pub live_bytes: i64,
}

impl Counts {
    const ZERO: Counts = Counts {
        calls: 0,
        bytes: 0,
        peak_bytes: 0,
        live_bytes: 0,
    };

    fn followed_by(self, later: Counts) -> Counts {
        let later_peak = self.live_bytes.wrapping_add(later.peak_bytes as i64);
        Counts {
            calls: self.calls.wrapping_add(later.calls),
            bytes: self.bytes.wrapping_add(later.bytes),
            peak_bytes: self.peak_bytes.max(later_peak.max(0) as u64),
            live_bytes: self.live_bytes.wrapping_add(later.live_bytes),
        }
    }
}

thread_local! {
    /// Of the innermost `count`. It has no destructor, so an allocator may use it at any time.
    static CURRENT: Cell<Option<Counts>> = const { Cell::new(None) };
}

#[inline]
fn add(later: Counts) {
    CURRENT.with(|current| {
        if let Some(counts) = current.get() {
            current.set(Some(counts.followed_by(later)));
        }
    });
}

#[inline]
fn add_call(block: *mut u8, old_bytes: usize, new_bytes: usize) -> *mut u8 {
    if !block.is_null() {
        add(Counts {
            calls: 1,
            bytes: new_bytes as u64,
            peak_bytes: new_bytes.saturating_sub(old_bytes) as u64,
            live_bytes: new_bytes as i64 - old_bytes as i64,
        });
    }
    block
}

/// The global allocator that [`count`] needs. It passes each call on to the one that it wraps.
#[derive(Debug, Default)]
pub struct Counted<A = System>(pub A);

// SAFETY: each method passes its call on unchanged, and counting neither allocates nor panics.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counted<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        add_call(unsafe { self.0.alloc(layout) }, 0, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        add_call(unsafe { self.0.alloc_zeroed(layout) }, 0, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        add(Counts {
            live_bytes: -(layout.size() as i64),
            ..Counts::ZERO
        });
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let block = unsafe { self.0.realloc(old, layout, size) };
        add_call(block, layout.size(), size)
    }
}

/// Holds the counts of the enclosing `count`, and adds to them when the closure returns or panics.
struct Outer(Option<Counts>);

impl Drop for Outer {
    fn drop(&mut self) {
        if let Some(inner) = CURRENT.with(|current| current.replace(self.0)) {
            add(inner);
        }
    }
}

/// The volatile write keeps the compiler from leaving the allocation out.
#[inline(never)]
fn is_allocator_counted() -> bool {
    let outer = CURRENT.with(|current| current.replace(Some(Counts::ZERO)));
    let mut probe = Box::new(0u8);
    // SAFETY: the pointer comes from a reference.
    unsafe { std::ptr::write_volatile(&mut *probe, 1) };
    drop(probe);
    CURRENT.with(|current| current.replace(outer)) != Some(Counts::ZERO)
}

/// Runs a closure, and returns its result and what it allocated. It needs no heapprof.
///
/// Only this thread's calls count, so tests can run side by side. Calls of `count` may nest.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: heapprof::Counted = heapprof::Counted(std::alloc::System);
///
/// let (squares, counts) = heapprof::count(|| (0..100u64).map(|n| n * n).collect::<Vec<_>>());
/// assert_eq!((counts.calls, counts.peak_bytes), (1, 800));
/// ```
///
/// # Panics
///
/// If the global allocator is no [`Counted`], since every count would then be 0.
#[track_caller]
pub fn count<T>(work: impl FnOnce() -> T) -> (T, Counts) {
    assert!(
        is_allocator_counted(),
        "heapprof::count needs its allocator; add: #[global_allocator] \
         static ALLOCATOR: heapprof::Counted = heapprof::Counted(std::alloc::System);"
    );
    let _outer = Outer(CURRENT.with(|current| current.replace(Some(Counts::ZERO))));
    let result = work();
    (result, CURRENT.with(Cell::get).unwrap_or_default())
}
