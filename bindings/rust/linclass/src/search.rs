//! Search and cross-validation.

use std::{fmt, ptr};

use linclass_sys as sys;

use crate::convert::{c_string, int, long, longs, with_c_strings};
use crate::handle::{Handle, call};
use crate::{Dataset, Error, Model, Params, Report, Result, Value, fit};

/// Cross-validation of *cells*, each of which is one setting of a model's options. With no cells,
/// it tries the usual values of the kind's main options, other than those that have been set.
///
/// ```
/// # use linclass::{Dataset, Matrix, Params, Search};
/// # let x: Vec<_> = (0..20).map(f64::from).collect();
/// # let mut data = Dataset::borrow(Matrix::dense(&x, 20, 1)?)?;
/// # data.set_integer_labels(&[[0; 10], [1; 10]].concat())?;
/// let params = Params::new("svm")?;
/// let search = Search::new(&params)?.axis("C", [1, 10])?.axis("gamma", [0.01, 0.1])?;
/// let (model, report) = search.tune(&data)?;
/// assert_eq!(report.cells.len(), 4);
/// assert_eq!(model.options(), report.cells[report.best].params.options());
/// # Ok::<(), linclass::Error>(())
/// ```
///
/// It borrows the options, whose callbacks it calls:
///
/// ```compile_fail,E0505
/// # use linclass::{Params, Search};
/// let params = Params::new("svm").unwrap();
/// let search = Search::new(&params).unwrap();
/// drop(params);
/// search.axis("C", [1, 10]);
/// ```
pub struct Search<'a> {
    handle: Handle<sys::lc_search_t>,
    params: &'a Params<'a>,
}

impl<'a> Search<'a> {
    /// A search round `params`, whose threads, memory, callbacks and [`Cancel`](crate::Cancel)
    /// serve all of it, and whose seed draws the folds. It takes no warm start, checkpoint or
    /// workers.
    pub fn new(params: &'a Params<'_>) -> Result<Self> {
        Self::with_options(params, &Params::search()?)
    }

    /// The same with `folds`, `metric` and `cell_time_limit` from [`Params::search`].
    pub fn with_options(params: &'a Params<'_>, options: &Params<'_>) -> Result<Self> {
        // SAFETY: the search copies `options`, and borrows `params` for what they point to.
        let handle = Handle::create(|search, error| unsafe {
            sys::lc_search_new(params.handle.get(), options.handle.get(), search, error)
        })?;
        Ok(Self { handle, params })
    }

    /// Replaces each cell so far, or else the search's own `params`, by one for each value.
    pub fn axis<'v>(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<Value<'v>>>,
    ) -> Result<Self> {
        let (search, name) = (self.handle.get_mut(), c_string(name)?);
        let values = values.into_iter().map(|value| value.into().into_text());
        with_c_strings(values, |values| {
            // SAFETY: the handle is not shared, and the strings are live and are copied.
            call(|error| unsafe {
                sys::lc_search_add_axis(
                    search,
                    name.as_ptr(),
                    values.as_ptr(),
                    int(values.len()),
                    error,
                )
            })
        })?;
        Ok(self)
    }

    /// Adds a cell with all the options of `params`, which are of the search's kind. Callbacks stay
    /// the search's own: set `kernel` to `callback` to use its kernel.
    pub fn cell(mut self, params: &Params<'_>) -> Result<Self> {
        if params.kernel.is_some() && !ptr::eq(params.handle.get(), self.params.handle.get()) {
            return Err(Error::argument(
                "a cell cannot have a kernel function of its own",
            ));
        }
        // SAFETY: the handle is not shared, and only the options' values are kept, as copies.
        call(|error| unsafe {
            sys::lc_search_add_cell(self.handle.get_mut(), params.handle.get(), error)
        })?;
        Ok(self)
    }

    /// Adds a fold, in place of those that would be drawn: the rows to score, and those to train
    /// on, or `None` for all the others.
    pub fn fold(mut self, held_out: &[usize], training: Option<&[usize]>) -> Result<Self> {
        let (held_out, training) = (longs(held_out), training.map(longs));
        // SAFETY: the handle is not shared, and the counts are those of the lists, which are copied.
        call(|error| unsafe {
            sys::lc_search_add_fold(
                self.handle.get_mut(),
                held_out.as_ptr(),
                long(held_out.len()),
                training.as_ref().map_or(ptr::null(), Vec::as_ptr),
                long(training.as_ref().map_or(0, Vec::len)),
                error,
            )
        })?;
        Ok(self)
    }

    /// Scores every cell on every fold. A cell may fail, as with a `nu` that is infeasible, and the
    /// search goes on; it fails only if they all do.
    pub fn cross_validate(mut self, data: &Dataset<'_>) -> Result<Report> {
        // SAFETY: the handle is not shared, and the data and the options are live.
        let result = call(|error| unsafe {
            sys::lc_search_run(
                self.handle.get_mut(),
                data.handle.get(),
                ptr::null_mut(),
                error,
            )
        });
        fit::conclude(Some(self.params), result)?;
        Report::of(&self.handle)
    }

    /// The same, and fits the best cell to all rows.
    pub fn tune(mut self, data: &Dataset<'_>) -> Result<(Model, Report)> {
        // SAFETY: the handle is not shared, and the data and the options are live.
        let model = Model::train(Some(self.params), None, |model, error| unsafe {
            sys::lc_search_run(self.handle.get_mut(), data.handle.get(), model, error)
        })?;
        Ok((model, Report::of(&self.handle)?))
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Search")
            .field("params", self.params)
            .finish_non_exhaustive()
    }
}
