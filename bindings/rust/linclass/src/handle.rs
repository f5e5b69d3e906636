//! Owned handles, and the calling convention of the functions that can fail.

use std::ptr::{self, NonNull};

use linclass_sys as sys;

use crate::convert::text;
use crate::{Error, ErrorKind, Result};

pub(crate) type ErrorSlot = *mut *mut sys::lc_error_t;

/// An opaque type of the library.
pub(crate) trait Resource {
    const FREE: unsafe extern "C" fn(*mut Self);
}

macro_rules! resources {
    ($($name:ident => $free:ident),*) => {$(
        impl Resource for sys::$name {
            const FREE: unsafe extern "C" fn(*mut Self) = sys::$free;
        }
    )*};
}

resources! {
    lc_error_t => lc_error_free,
    lc_params_t => lc_params_free,
    lc_cancel_t => lc_cancel_free,
    lc_dataset_t => lc_dataset_free,
    lc_reader_t => lc_reader_free,
    lc_model_t => lc_model_free,
    lc_metrics_t => lc_metrics_free,
    lc_search_t => lc_search_free
}

/// A live handle, freed on drop.
pub(crate) struct Handle<T: Resource>(NonNull<T>);

// SAFETY: no handle is tied to a thread. What one points to beyond itself is `Send` and `Sync`.
unsafe impl<T: Resource> Send for Handle<T> {}
// SAFETY: any number of threads may pass a handle as `const`, which is all that `&self` gives.
unsafe impl<T: Resource> Sync for Handle<T> {}

impl<T: Resource> Handle<T> {
    /// Takes the handle that `function` stores, which it must have had from the library.
    pub fn create(
        function: impl FnOnce(*mut *mut T, ErrorSlot) -> sys::lc_status_t,
    ) -> Result<Self> {
        Ok(Self::create_if_any(function)?.expect("a call that succeeds gives a handle"))
    }

    /// The same for a function that may succeed and store null.
    pub fn create_if_any(
        function: impl FnOnce(*mut *mut T, ErrorSlot) -> sys::lc_status_t,
    ) -> Result<Option<Self>> {
        let mut raw = ptr::null_mut();
        call(|error| function(&mut raw, error))?;
        Ok(NonNull::new(raw).map(Self))
    }

    /// The same for a function that stores `count` handles in an array.
    pub fn create_many(
        count: usize,
        function: impl FnOnce(*mut *mut T, ErrorSlot) -> sys::lc_status_t,
    ) -> Result<Vec<Self>> {
        let mut raw = vec![ptr::null_mut(); count];
        call(|error| function(raw.as_mut_ptr(), error))?;
        Ok(raw.into_iter().filter_map(NonNull::new).map(Self).collect())
    }

    pub fn get(&self) -> *const T {
        self.0.as_ptr()
    }

    pub fn get_mut(&mut self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T: Resource> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and this is its only owner.
        unsafe { T::FREE(self.get_mut()) }
    }
}

/// Gives `function` the last argument of a library call, and turns its status into a result.
pub(crate) fn call(function: impl FnOnce(ErrorSlot) -> sys::lc_status_t) -> Result<()> {
    let mut raw = ptr::null_mut();
    match function(&mut raw) {
        sys::LC_OK => Ok(()),
        status => Err(failure(status, NonNull::new(raw).map(Handle))),
    }
}

#[cold]
fn failure(status: sys::lc_status_t, error: Option<Handle<sys::lc_error_t>>) -> Error {
    // SAFETY: the message belongs to the error, which lives until the message has been copied.
    let message = error
        .as_ref()
        .and_then(|error| unsafe { text(sys::lc_error_message(error.get())) });
    Error::new(ErrorKind::of(status), message.unwrap_or_default())
}
