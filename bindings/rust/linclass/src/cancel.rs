//! Cancelling a fit or a prediction from another thread.

use std::fmt;

use linclass_sys as sys;

use crate::Result;
use crate::handle::Handle;

/// A flag that stays set. It cancels the fits that were given it by
/// [`Params::cancel`](crate::Params::cancel), and the predictions inside [`run`](Self::run).
///
/// ```
/// # use linclass::{Cancel, Dataset, ErrorKind, Matrix, Model, Params};
/// # let mut data = Dataset::copy(Matrix::dense(&[0.0, 1.0], 2, 1)?)?;
/// # data.set_integer_labels(&[0, 1])?;
/// let cancel = Cancel::new()?;
/// let params = Params::new("svm")?.cancel(&cancel);
/// std::thread::scope(|scope| {
///     scope.spawn(|| cancel.request());
/// });
/// assert_eq!(Model::fit(&data, &params).unwrap_err().kind(), ErrorKind::Cancelled);
/// # Ok::<(), linclass::Error>(())
/// ```
pub struct Cancel {
    pub(crate) handle: Handle<sys::lc_cancel_t>,
}

impl Cancel {
    /// A flag that is not set.
    pub fn new() -> Result<Self> {
        // SAFETY: the call takes nothing but places for its results.
        let handle = Handle::create(|cancel, error| unsafe { sys::lc_cancel_new(cancel, error) })?;
        Ok(Self { handle })
    }

    /// Sets the flag.
    pub fn request(&self) {
        // SAFETY: this one call may change a handle that other threads are using.
        unsafe { sys::lc_cancel_request(self.handle.get().cast_mut()) }
    }

    /// Calls `function`, and lets the flag cancel the predictions, taggings and evaluations that it
    /// makes on this thread. They fail within about a second of [`request`](Self::request).
    ///
    /// ```
    /// # use linclass::{Cancel, Dataset, ErrorKind, Matrix, Model, Output, Params};
    /// # let mut data = Dataset::copy(Matrix::dense(&[0.0, 1.0], 2, 1)?)?;
    /// # data.set_integer_labels(&[0, 1])?;
    /// # let model = Model::fit(&data, &Params::new("svm")?)?;
    /// let cancel = Cancel::new()?;
    /// assert!(cancel.run(|| model.evaluate(&data, 0)).is_ok());
    /// cancel.request();
    /// let result = cancel.run(|| model.predict(&data, Output::Scores, 0));
    /// assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    /// assert!(model.predict(&data, Output::Scores, 0).is_ok());
    /// # Ok::<(), linclass::Error>(())
    /// ```
    pub fn run<T>(&self, function: impl FnOnce() -> T) -> T {
        // SAFETY: threads may share a bound flag, and the guard unbinds it while it is borrowed.
        let _guard = BindingGuard(unsafe { sys::lc_cancel_bind(self.handle.get().cast_mut()) });
        function()
    }
}

/// Restores the thread's previous flag, even during a panic.
struct BindingGuard(*mut sys::lc_cancel_t);

impl Drop for BindingGuard {
    fn drop(&mut self) {
        // SAFETY: the previous flag is null, or is kept alive by an enclosing binding.
        unsafe { sys::lc_cancel_bind(self.0) };
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cancel").finish_non_exhaustive()
    }
}
