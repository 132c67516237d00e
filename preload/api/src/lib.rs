//! Tells heapprof what it cannot see by itself, and counts allocations in tests.
//!
//! | To | Use |
//! |---|---|
//! | Split memory by route, tenant or task, for `--by tag` | [`tag`], or [`tagged`] for a future |
//! | Name a stretch of the run, for `--from` and `--to` | [`phase`] |
//! | Leave a stretch out | [`pause`] |
//! | Show heapprof an allocator that it does not know | [`Reported`] |
//! | Assert how much a closure allocates | [`Counted`] and [`count`] |
//!
//! Counting works anywhere. The rest does nothing unless the program runs under heapprof, so it can stay in
//! a build that you ship.

#![deny(missing_docs, unsafe_op_in_unsafe_fn)]

mod counts;
mod recorder;
mod reported;
mod stretches;
mod tags;

pub use counts::{count, Counted, Counts};
pub use recorder::is_loaded;
pub use reported::Reported;
pub use stretches::{pause, phase, PauseGuard};
pub use tags::{tag, tagged, TagGuard, Tagged};
