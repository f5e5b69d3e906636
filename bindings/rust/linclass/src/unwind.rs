//! Carrying a panic from a callback, past the library's frames, to the caller.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The status of a callback that makes the library's call fail.
pub(crate) const FAILED: i32 = 1;

/// Holds a panic until the library has returned.
pub(crate) struct Trap(Mutex<Option<Box<dyn Any + Send>>>);

thread_local! {
    /// For the callbacks that run on the thread which called the library.
    pub(crate) static CALLER: Trap = const { Trap::new() };
}

/// Locks a mutex whether or not a panic has poisoned it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Trap {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Runs the body of a callback, and gives the status to return to the library.
    pub fn run(&self, body: impl FnOnce() -> i32) -> i32 {
        // The caller sees the panic before it sees any state that the panic left behind.
        panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
            *lock(&self.0) = Some(payload);
            FAILED
        })
    }

    /// Resumes the panic, if one was caught.
    pub fn resume(&self) {
        let payload = lock(&self.0).take();
        if let Some(payload) = payload {
            panic::resume_unwind(payload);
        }
    }
}
