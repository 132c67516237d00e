//! Tags, for a scope and for a future.

use crate::recorder::{is_loaded, send, Request};
use std::future::Future;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

/// As `HEAPPROF_TAG_BYTES`: a name and its NUL.
const TAG_BYTES: usize = 128;

/// Gives its thread the earlier tag back when it is dropped.
#[derive(Debug)]
#[must_use = "the tag ends when the guard is dropped"]
pub struct TagGuard {
    earlier: Option<[u8; TAG_BYTES]>,
    stays_on_its_thread: PhantomData<*const ()>,
}

/// Tags what this thread allocates while the guard lives. A block keeps its tag, whoever frees it.
///
/// The innermost tag counts, and an empty name is no tag. The first 127 bytes of the name are kept.
///
/// ```
/// let _tag = heapprof::tag("load");
/// let table = vec![0u64; 1000];
/// ```
///
/// Do not hold the guard across an `.await`, where other tasks would get its tag; use [`tagged`] there.
/// The guard is not `Send`, so a runtime with several threads refuses such a task.
///
/// ```compile_fail
/// fn spawn(_: impl std::future::Future + Send) {}
/// spawn(async {
///     let _tag = heapprof::tag("load");
///     async {}.await;
/// });
/// ```
#[inline]
pub fn tag(name: &str) -> TagGuard {
    let mut guard = TagGuard {
        earlier: None,
        stays_on_its_thread: PhantomData,
    };
    if is_loaded() {
        let earlier = guard.earlier.insert([0; TAG_BYTES]);
        // SAFETY: each size is that of its buffer.
        unsafe {
            send(Request::SaveTag, earlier.as_mut_ptr(), TAG_BYTES);
            send(Request::Tag, name.as_ptr(), name.len());
        }
    }
    guard
}

impl Drop for TagGuard {
    #[inline]
    fn drop(&mut self) {
        if let Some(earlier) = &self.earlier {
            // SAFETY: the size is that of the buffer.
            unsafe { send(Request::Tag, earlier.as_ptr(), TAG_BYTES) }
        }
    }
}

/// The future that [`tagged`] returns.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited or polled"]
pub struct Tagged<N, F> {
    name: N,
    future: F,
}

/// Tags what a future allocates, on whichever thread polls it. A task that it spawns needs its own tag.
///
/// ```
/// # async fn place_order() {}
/// async fn serve() {
///     heapprof::tagged("POST /orders", place_order()).await
/// }
/// ```
pub fn tagged<N: AsRef<str>, F: Future>(name: N, future: F) -> Tagged<N, F> {
    Tagged { name, future }
}

impl<N: AsRef<str>, F: Future> Future for Tagged<N, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _tag = tag(self.name.as_ref());
        // SAFETY: nothing moves `future` out of a pinned `Tagged`, which has no `Drop` or `Unpin` of its own.
        unsafe { self.map_unchecked_mut(|tagged| &mut tagged.future) }.poll(context)
    }
}
