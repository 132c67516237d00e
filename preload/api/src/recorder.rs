//! Finds the recorder's one function, and calls it.

use std::os::raw::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The request numbers of `heapprof.h`.
#[derive(Clone, Copy)]
pub enum Request {
    Allocation = 1,
    Free = 2,
    ResizeStart = 3,
    ResizeEnd = 4,
    Pause = 5,
    Resume = 6,
    Phase = 7,
    Tag = 8,
    SaveTag = 9,
}

type Entry = unsafe extern "C" fn(c_int, *const u8, usize);

const ABSENT: usize = 0;
const UNKNOWN: usize = 1;

static ENTRY: AtomicUsize = AtomicUsize::new(UNKNOWN);

/// `dlsym` allocates only through C's `malloc`, so this cannot come back into a global allocator.
#[cfg(all(target_os = "linux", not(miri)))]
#[cold]
fn find_entry() -> usize {
    use std::os::raw::{c_char, c_void};
    extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
        fn dlerror() -> *mut c_char;
    }
    // SAFETY: the name ends in a NUL, and a null handle searches the whole program.
    unsafe {
        let entry = dlsym(std::ptr::null_mut(), b"heapprof_request\0".as_ptr().cast()) as usize;
        if entry == ABSENT {
            dlerror();
        }
        entry
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn find_entry() -> usize {
    ABSENT
}

#[inline(always)]
fn entry() -> usize {
    let mut entry = ENTRY.load(Ordering::Relaxed);
    if entry == UNKNOWN {
        entry = find_entry();
        ENTRY.store(entry, Ordering::Relaxed);
    }
    entry
}

/// Whether the program runs under heapprof's recorder.
#[inline]
pub fn is_loaded() -> bool {
    entry() != ABSENT
}

/// # Safety
///
/// `pointer` and `size` must be what `heapprof.h` asks of that request.
#[inline(always)]
pub unsafe fn send(request: Request, pointer: *const u8, size: usize) {
    let entry = entry();
    if entry != ABSENT {
        // SAFETY: the recorder defines `heapprof_request` with this signature, and is never unloaded.
        unsafe { std::mem::transmute::<usize, Entry>(entry)(request as c_int, pointer, size) }
    }
}
