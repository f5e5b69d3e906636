//! Regularisation paths.

use linclass_sys as sys;

use crate::fit::conclude;
use crate::handle::{Handle, call};
use crate::{Dataset, Error, Model, Params, Result};

fn convert_count(count: usize) -> Result<i32> {
    i32::try_from(count)
        .map_err(|_| Error::argument(format!("a path has {count} values; expected under 2^31")))
}

impl Model {
    /// Trains a model for each of `values`, and returns them in the same order. The values are
    /// those of `C`, or of `alpha` if the kind has no `C`. The fits share the prepared data, and
    /// each starts from the solution at the next stronger penalty.
    pub fn fit_path(data: &Dataset<'_>, params: &Params<'_>, values: &[f64]) -> Result<Vec<Self>> {
        params.check_setup()?;
        let (dataset, count) = (data.handle.get(), convert_count(values.len())?);
        // SAFETY: both handles, and all that they borrow, are live; both arrays have `count` items.
        let result = Handle::create_many(values.len(), |models, error| unsafe {
            sys::lc_path_fit(
                dataset,
                params.handle.get(),
                values.as_ptr(),
                count,
                models,
                error,
            )
        });
        let models = conclude(Some(params), result)?
            .into_iter()
            .map(|handle| Self {
                handle,
                kernel: params.kernel.clone(),
            });
        Ok(models.collect())
    }
}

impl Params<'_> {
    /// Chooses `count` values for [`Model::fit_path`] on `data`, from the strongest penalty to the
    /// weakest.
    pub fn default_path_values(&self, data: &Dataset<'_>, count: usize) -> Result<Vec<f64>> {
        let (dataset, length) = (data.handle.get(), convert_count(count)?);
        let mut values = vec![0.0; count];
        // SAFETY: both handles, and all that they borrow, are live; `values` has `length` items.
        let result = call(|error| unsafe {
            sys::lc_path_get_default_values(
                dataset,
                self.handle.get(),
                values.as_mut_ptr(),
                length,
                error,
            )
        });
        conclude(Some(self), result).map(|()| values)
    }
}
