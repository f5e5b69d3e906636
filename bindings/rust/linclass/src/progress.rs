//! The progress callback.

use std::ffi::c_void;
use std::ops::ControlFlow;
use std::sync::Mutex;

use crate::convert::size;
use crate::unwind::{CALLER, lock};

/// How far a fit has come. All but `fraction` describe the class problem at hand.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// An estimate from 0 to 1 that never falls.
    pub fraction: f64,
    /// The iterations so far.
    pub iteration: usize,
    /// NaN until known.
    pub objective: f64,
    /// The estimated relative distance of the objective from its optimum; NaN until known.
    pub gap: f64,
}

/// # Safety
/// `user` is a live `Mutex<F>`.
pub(crate) unsafe extern "C" fn report<F: FnMut(Progress) -> ControlFlow<()>>(
    user: *mut c_void,
    fraction: f64,
    iteration: i64,
    objective: f64,
    gap: f64,
) -> i32 {
    // SAFETY: the caller's promise.
    let callback = unsafe { &*user.cast::<Mutex<F>>() };
    let progress = Progress {
        fraction,
        iteration: size(iteration),
        objective,
        gap,
    };
    CALLER.with(|trap| trap.run(|| lock(callback)(progress).is_break().into()))
}
