//! Training on rows.

use std::ptr;

use linclass_sys as sys;

use crate::handle::{ErrorSlot, Handle};
use crate::{Dataset, Model, Params, Result, kernel, unwind, workers};

impl Model {
    /// Trains a model, which borrows neither the data nor the options. A fit that reaches a limit
    /// still succeeds: see [`stop_reason`](Self::stop_reason).
    pub fn fit(data: &Dataset<'_>, params: &Params<'_>) -> Result<Self> {
        // SAFETY: both handles, and all that they borrow, are live.
        Self::train(Some(params), None, |model, error| unsafe {
            sys::lc_fit(data.handle.get(), params.handle.get(), model, error)
        })
    }

    /// Goes on training a perceptron, an LVQ model, or a model from `solver=sgd`, on another batch,
    /// and gives a new model. `None` keeps this model's options. Those that define the model cannot
    /// change, and the classes and the scaling stay those of the first batch.
    pub fn fit_continue(&self, batch: &Dataset<'_>, params: Option<&Params<'_>>) -> Result<Self> {
        let given = params.map_or(ptr::null(), |params| params.handle.get());
        // SAFETY: the handles, and all that they borrow, are live; the options may be null.
        Self::train(params, Some(self), |model, error| unsafe {
            sys::lc_fit_continue(self.handle.get(), batch.handle.get(), given, model, error)
        })
    }

    /// Runs a fit, resumes any panic of its callbacks, and gives the model the kernel that the
    /// library gave it: that of the options, or else that of the earlier model.
    pub(crate) fn train(
        params: Option<&Params<'_>>,
        earlier: Option<&Self>,
        fit: impl FnOnce(*mut *mut sys::lc_model_t, ErrorSlot) -> sys::lc_status_t,
    ) -> Result<Self> {
        params.map_or(Ok(()), Params::check_setup)?;
        let given = params.and_then(|params| params.kernel.clone());
        let inherited = earlier.and_then(|earlier| earlier.kernel.clone());
        let result = conclude(params, Handle::create(fit));
        let handle = kernel::resume(inherited.as_deref(), result)?;
        Ok(Self {
            handle,
            kernel: given.or(inherited),
        })
    }
}

/// Passes on the result of a call that ran the callbacks of `params`, unless one of them panicked.
pub(crate) fn conclude<T>(params: Option<&Params<'_>>, result: Result<T>) -> Result<T> {
    let result = workers::explain(result);
    unwind::CALLER.with(unwind::Trap::resume);
    kernel::resume(params.and_then(|params| params.kernel.as_deref()), result)
}
