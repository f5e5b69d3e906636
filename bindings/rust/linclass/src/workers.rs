//! The sum across workers.

use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::fmt::Display;
use std::slice;
use std::sync::{Arc, Mutex};

use linclass_sys as sys;

use crate::convert::{int, size};
use crate::handle::call;
use crate::unwind::{CALLER, FAILED, Trap, lock};
use crate::{Error, Result};

thread_local! {
    /// Why this thread's sum failed, until the library has returned.
    static CAUSE: Cell<Option<String>> = const { Cell::new(None) };
}

/// One worker's rank, and its connection to the others.
pub(crate) struct Workers<'a> {
    rank: i32,
    size: i32,
    callback: sys::lc_sum_fn,
    /// The `Mutex<F>` that `callback` expects.
    sum: Arc<dyn Send + Sync + 'a>,
    /// The first error in setting up this worker, which its fit sends to all.
    pub setup_error: Option<Error>,
}

impl<'a> Workers<'a> {
    pub fn new<F, E>(rank: usize, size: usize, sum: F) -> Self
    where
        F: FnMut(&mut [f64]) -> Result<(), E> + Send + 'a,
        E: Display,
    {
        Self {
            rank: int(rank),
            size: int(size),
            callback: Some(call_sum::<F, E>),
            sum: Arc::new(Mutex::new(sum)),
            setup_error: None,
        }
    }

    fn user_data(&self) -> *mut c_void {
        Arc::as_ptr(&self.sum).cast_mut().cast()
    }

    /// # Safety
    /// `params` is live and not shared, and is used only while `self` is alive.
    pub unsafe fn attach(&self, params: *mut sys::lc_params_t) -> Result<()> {
        // SAFETY: the caller's promise, and the user data matches the callback.
        call(|error| unsafe {
            sys::lc_params_set_workers(
                params,
                self.rank,
                self.size,
                self.callback,
                self.user_data(),
                error,
            )
        })
    }

    /// Sends `cause` to the other workers, and returns the error that all of them get.
    pub fn abort(&self, cause: &Error) -> Error {
        let message = CString::new(cause.to_string().replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the message is live, and the user data matches the callback.
        let result = explain(call(|error| unsafe {
            sys::lc_workers_abort(
                self.rank,
                self.size,
                self.callback,
                self.user_data(),
                cause.kind().to_status(),
                message.as_ptr(),
                error,
            )
        }));
        CALLER.with(Trap::resume);
        result.err().unwrap_or_else(|| cause.clone())
    }
}

/// # Safety
/// `user` is a live `Mutex<F>`, and the rest is as `lc_sum_fn` describes.
unsafe extern "C" fn call_sum<F: FnMut(&mut [f64]) -> Result<(), E>, E: Display>(
    user: *mut c_void,
    values: *mut f64,
    count: i64,
) -> i32 {
    // SAFETY: the caller's promise. The values are this call's alone.
    let (sum, values) = unsafe {
        let values = match size(count) {
            0 => &mut [],
            count => slice::from_raw_parts_mut(values, count),
        };
        (&*user.cast::<Mutex<F>>(), values)
    };
    CALLER.with(|trap| {
        trap.run(|| match lock(sum)(values) {
            Ok(()) => 0,
            Err(cause) => {
                CAUSE.set(Some(cause.to_string()));
                FAILED
            }
        })
    })
}

/// Adds to a fit's error the cause that its sum gave, if any.
pub(crate) fn explain<T>(result: Result<T>) -> Result<T> {
    match CAUSE.take() {
        Some(cause) => result.map_err(|error| error.because(&cause)),
        None => result,
    }
}
