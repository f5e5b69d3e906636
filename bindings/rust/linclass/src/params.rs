//! The options of a fit, a reader or a search, and what a fit borrows.

use std::ffi::CString;
use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use linclass_sys as sys;

use crate::convert::{c_path, c_string};
use crate::handle::{Handle, call};
use crate::kernel::Kernel;
use crate::workers::Workers;
use crate::{
    Cancel, Dataset, Description, Error, Model, Progress, Result, Tile, Value, options, progress,
};

/// Options by name. `'a` is the life of what they borrow.
///
/// ```
/// let params = linclass::Params::new("svm")?.set("C", 10)?.set("kernel", "poly")?;
/// let kernel = params.option("kernel").unwrap();
/// assert_eq!((&*kernel.value, kernel.default), ("poly", "rbf"));
/// assert!(params.set("C", -1.0).is_err());
/// # Ok::<(), linclass::Error>(())
/// ```
///
/// What they borrow must outlive them:
///
/// ```compile_fail,E0505
/// # use linclass::{Cancel, Params};
/// let cancel = Cancel::new().unwrap();
/// let params = Params::new("svm").unwrap().cancel(&cancel);
/// drop(cancel);
/// params.options();
/// ```
pub struct Params<'a> {
    pub(crate) handle: Handle<sys::lc_params_t>,
    pub(crate) kernel: Option<Arc<Kernel>>,
    // These keep alive what the handle points to.
    progress: Option<Arc<dyn Send + Sync + 'a>>,
    workers: Option<Workers<'a>>,
    checkpoint: Option<Arc<CString>>,
}

impl<'a> Params<'a> {
    fn wrap(handle: Handle<sys::lc_params_t>) -> Self {
        Self {
            handle,
            kernel: None,
            progress: None,
            workers: None,
            checkpoint: None,
        }
    }

    /// The defaults of one of the [`kinds`](crate::kinds).
    pub fn new(kind: &str) -> Result<Self> {
        let name = c_string(kind)?;
        // SAFETY: the name is a live C string.
        Handle::create(|params, error| unsafe { sys::lc_params_new(name.as_ptr(), params, error) })
            .map(Self::wrap)
    }

    /// The defaults of [`Dataset::read_with`].
    pub fn reader() -> Result<Self> {
        // SAFETY: the call takes nothing but places for its results.
        Handle::create(|params, error| unsafe { sys::lc_params_new_reader(params, error) })
            .map(Self::wrap)
    }

    /// The options that read a file in the way that a model's training file was read.
    pub fn reader_for(model: &Model) -> Result<Self> {
        // SAFETY: the model is live, and what is taken from it is copied.
        Handle::create(|params, error| unsafe {
            sys::lc_params_new_reader_for(model.handle.get(), params, error)
        })
        .map(Self::wrap)
    }

    /// The defaults of [`Search::with_options`](crate::Search::with_options).
    pub fn search() -> Result<Self> {
        // SAFETY: the call takes nothing but places for its results.
        Handle::create(|params, error| unsafe { sys::lc_params_new_search(params, error) })
            .map(Self::wrap)
    }

    /// A copy of the options that a model was trained with, without its callbacks.
    pub fn of(model: &Model) -> Result<Self> {
        // SAFETY: the options belong to the model, which is live.
        unsafe { Self::copy(sys::lc_model_params(model.handle.get())) }
    }

    /// # Safety
    /// `original` is live.
    pub(crate) unsafe fn copy(original: *const sys::lc_params_t) -> Result<Self> {
        // SAFETY: the caller's promise. The copy points to nothing that the original borrows.
        Handle::create(|params, error| unsafe { sys::lc_params_new_copy(original, params, error) })
            .map(Self::wrap)
    }

    /// Sets an option. The error for an unknown one names the nearest. After
    /// [`workers`](Self::workers), the error is deferred to the fit.
    pub fn set<'v>(self, name: &str, value: impl Into<Value<'v>>) -> Result<Self> {
        self.apply_setting(|params| {
            let (name, value) = (c_string(name)?, c_string(&*value.into().into_text())?);
            // SAFETY: the handle is not shared, and both strings are live.
            call(|error| unsafe {
                sys::lc_params_set(
                    params.handle.get_mut(),
                    name.as_ptr(),
                    value.as_ptr(),
                    error,
                )
            })
        })
    }

    /// A worker keeps the error for its fit, since returning early would block the other workers.
    fn apply_setting(mut self, setting: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        if let Err(error) = setting(&mut self) {
            match &mut self.workers {
                Some(workers) => workers.setup_error.get_or_insert(error),
                None => return Err(error),
            };
        }
        Ok(self)
    }

    /// Sends a deferred error, if there is one, to all workers.
    pub(crate) fn check_setup(&self) -> Result<()> {
        match &self.workers {
            Some(
                workers @ Workers {
                    setup_error: Some(error),
                    ..
                },
            ) => Err(workers.abort(error)),
            _ => Ok(()),
        }
    }

    /// Every option.
    pub fn options(&self) -> Vec<Description<'_>> {
        // SAFETY: the handle cannot change while it is borrowed.
        unsafe { options::describe(self.handle.get()) }
    }

    /// One option, if there is such.
    pub fn option(&self, name: &str) -> Option<Description<'_>> {
        self.options()
            .into_iter()
            .find(|option| option.name == name)
    }

    /// Calls `callback` on the thread that fits, after each iteration and about ten times a second
    /// in between. `Break` cancels the fit. Fits that share these options take turns to call it.
    #[must_use]
    pub fn progress<F>(mut self, callback: F) -> Self
    where
        F: FnMut(Progress) -> ControlFlow<()> + Send + 'a,
    {
        let callback = Arc::new(Mutex::new(callback));
        let user = Arc::as_ptr(&callback).cast_mut().cast();
        // SAFETY: `user` is the `Mutex<F>` that `report` expects, and `self` keeps it.
        unsafe {
            sys::lc_params_set_progress(self.handle.get_mut(), Some(progress::report::<F>), user)
        };
        self.progress = Some(callback);
        self
    }

    /// Calls the [`progress`](Self::progress) callback once in each such interval instead, and so
    /// never in a fit that ends sooner. Zero restores the usual calls.
    #[must_use]
    pub fn progress_interval(mut self, interval: Duration) -> Self {
        // SAFETY: the handle is not shared.
        unsafe {
            sys::lc_params_set_progress_interval(self.handle.get_mut(), interval.as_secs_f64())
        };
        self
    }

    /// Sets `kernel=callback`, with `function` to fill each [`Tile`]. It must be symmetric. Several
    /// threads call it at once, and a fitted model keeps it.
    pub fn kernel(mut self, function: impl Fn(Tile<'_>) + Send + Sync + 'static) -> Result<Self> {
        let kernel = Kernel::new(function);
        // SAFETY: `self` keeps the kernel, and so does every model that is fitted with it.
        unsafe {
            sys::lc_params_set_kernel(self.handle.get_mut(), Kernel::CALLBACK, kernel.user())
        };
        self.kernel = Some(kernel);
        self.set("kernel", "callback")
    }

    /// Watches a flag that cancels the fit.
    #[must_use]
    pub fn cancel(mut self, cancel: &'a Cancel) -> Self {
        // SAFETY: the flag is borrowed for as long as the options can be used.
        unsafe { sys::lc_params_borrow_cancel(self.handle.get_mut(), cancel.handle.get()) };
        self
    }

    /// Starts LVQ from these labelled rows.
    #[must_use]
    pub fn prototypes(mut self, prototypes: &'a Dataset<'_>) -> Self {
        // SAFETY: the rows are borrowed for as long as the options can be used.
        unsafe { sys::lc_params_borrow_prototypes(self.handle.get_mut(), prototypes.handle.get()) };
        self
    }

    /// Starts from a model with the same kind, classes, multiclass scheme and columns. That
    /// shortens the way to the optimum and does not move it.
    #[must_use]
    pub fn warm_start(mut self, model: &'a Model) -> Self {
        // SAFETY: the model is borrowed for as long as the options can be used.
        unsafe { sys::lc_params_borrow_warm_start(self.handle.get_mut(), model.handle.get()) };
        self
    }

    /// Makes a fit save its state at `path` now and then, and start from that file if it is there.
    /// It is an ordinary model, and yours to remove. Saves come sooner at first, and then at each
    /// `interval` (zero for a minute) or each tenth of the time so far.
    pub fn checkpoint(self, path: impl AsRef<Path>, interval: Duration) -> Result<Self> {
        self.apply_setting(|params| {
            let (path, seconds) = (Arc::new(c_path(path.as_ref())?), interval.as_secs_f64());
            // SAFETY: `params` keeps the path.
            unsafe {
                sys::lc_params_borrow_checkpoint(params.handle.get_mut(), path.as_ptr(), seconds)
            };
            params.checkpoint = Some(path);
            Ok(())
        })
    }

    /// Makes [`Model::fit`] number `rank` of `size` calls, each in its own process or thread
    /// and with its own rows, that fit one model to them all. Each gets the model, or else the
    /// same error.
    ///
    /// `sum` runs on the thread that fits, and all workers call it alike. It replaces the values by
    /// their sums over the workers, with the same bits for each. Its error fails the fit, and is
    /// quoted in the message. After that, or a panic, this worker sums no more: the others' `sum`
    /// must notice and fail too.
    ///
    /// Call this before [`set`](Self::set): later errors in the options then fail the fit of every
    /// worker. For other failures, use [`abort`](Self::abort).
    pub fn workers<F, E>(mut self, rank: usize, size: usize, sum: F) -> Result<Self>
    where
        F: FnMut(&mut [f64]) -> Result<(), E> + Send + 'a,
        E: fmt::Display,
    {
        let mut workers = Workers::new(rank, size, sum);
        // SAFETY: the handle is not shared, and `self` keeps `workers`.
        unsafe { workers.attach(self.handle.get_mut()) }?;
        workers.setup_error = self.workers.and_then(|previous| previous.setup_error);
        self.workers = Some(workers);
        Ok(self)
    }

    /// Replaces the fit of a worker that failed before it, as on reading its rows. It blocks until
    /// the other workers have started, and returns the error with which their fits fail. Without
    /// [`workers`](Self::workers), it returns `cause`.
    #[must_use]
    pub fn abort(&self, cause: Error) -> Error {
        match &self.workers {
            Some(workers) => workers.abort(&cause),
            None => cause,
        }
    }
}

impl fmt::Debug for Params<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_map()
            .entries(
                self.options()
                    .into_iter()
                    .map(|option| (option.name, option.value)),
            )
            .finish()
    }
}
