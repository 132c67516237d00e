//! Phases and pauses.

use crate::recorder::{is_loaded, send, Request};
use std::sync::{Mutex, PoisonError};

const PHASE_BYTES: usize = 256;

/// Starts a phase that `--from` and `--to` can name. The first 256 bytes of the name are kept.
pub fn phase(name: &str) {
    if !is_loaded() {
        return;
    }
    let mut text = [0; PHASE_BYTES + 1];
    let length = name.len().min(PHASE_BYTES);
    text[..length].copy_from_slice(&name.as_bytes()[..length]);
    // SAFETY: the text ends in a NUL.
    unsafe { send(Request::Phase, text.as_ptr(), 0) }
}

/// The recorder's pauses do not nest, so the guards are counted here.
static PAUSES: Mutex<usize> = Mutex::new(0);

/// Ends its pause when it is dropped.
#[derive(Debug)]
#[must_use = "the pause ends when the guard is dropped"]
pub struct PauseGuard(());

/// Leaves the allocations of every thread unrecorded while any such guard lives. Frees are still recorded.
///
/// ```
/// let pause = heapprof::pause();
/// let fixture = vec![0u8; 1 << 20];
/// drop(pause);
/// ```
pub fn pause() -> PauseGuard {
    change_pauses(|count| count + 1);
    PauseGuard(())
}

impl Drop for PauseGuard {
    fn drop(&mut self) {
        change_pauses(|count| count - 1);
    }
}

fn change_pauses(change: fn(usize) -> usize) {
    if !is_loaded() {
        return;
    }
    let mut count = PAUSES.lock().unwrap_or_else(PoisonError::into_inner);
    *count = change(*count);
    let request = match *count {
        0 => Request::Resume,
        _ => Request::Pause,
    };
    // SAFETY: neither request has arguments.
    unsafe { send(request, std::ptr::null(), 0) }
}
