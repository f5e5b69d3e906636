//! What a model holds.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use linclass_sys as sys;

use crate::convert::{c_string, int, listed, long, size, text, values, word};
use crate::handle::{Handle, call};
use crate::kernel::Kernel;
use crate::{Dataset, Dense, Description, Result, Tile, options};

/// A fitted model. It owns all that it needs, and any number of threads may use it at once.
pub struct Model {
    pub(crate) handle: Handle<sys::lc_model_t>,
    /// Keeps alive the kernel that the handle points to.
    pub(crate) kernel: Option<Arc<Kernel>>,
}

/// Why a fit ended. Of several class problems, the most severe reason: in increasing order,
/// `Converged`, `Separated`, `Stalled`, `IterationLimit` and `TimeLimit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StopReason {
    /// Within `tol`; for a perceptron, the data was separated.
    Converged,
    /// Rounding error stopped the progress first.
    Stalled,
    /// `max_iter` was reached.
    IterationLimit,
    /// `time_limit` was reached.
    TimeLimit,
    /// The model is from [`Model::import`], and its file does not say.
    Imported,
    /// A reason of a library that is newer than this crate.
    Other,
    /// The classes are linearly separable and there is no penalty, so no optimum exists.
    Separated,
}

impl StopReason {
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "converged" => Self::Converged,
            "separated" => Self::Separated,
            "stalled" => Self::Stalled,
            "iteration_limit" => Self::IterationLimit,
            "time_limit" => Self::TimeLimit,
            "imported" => Self::Imported,
            _ => Self::Other,
        }
    }
}

/// A column of the training table, before it was encoded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableColumn<'a> {
    /// Its name.
    pub name: Cow<'a, str>,
    /// `number`, `category`, `label`, `weights`, `groups` or `ignored`.
    pub role: &'a str,
}

impl Model {
    /// A model that points to no kernel.
    pub(crate) fn new(handle: Handle<sys::lc_model_t>) -> Self {
        Self {
            handle,
            kernel: None,
        }
    }

    /// Binds the kernel of a model that was trained with one, which is not saved with it.
    pub fn set_kernel(
        &mut self,
        function: impl Fn(Tile<'_>) + Send + Sync + 'static,
    ) -> Result<()> {
        let kernel = Kernel::new(function);
        // SAFETY: the handle is not shared, and `self` keeps the kernel if the library does.
        call(|error| unsafe {
            sys::lc_model_set_kernel(
                self.handle.get_mut(),
                Kernel::CALLBACK,
                kernel.user(),
                error,
            )
        })?;
        self.kernel = Some(kernel);
        Ok(())
    }

    /// The name of its kind.
    pub fn kind(&self) -> &str {
        // SAFETY: the string belongs to the handle.
        unsafe { word(sys::lc_model_kind(self.handle.get())) }
    }

    /// The options that it was trained with. [`Params::of`](crate::Params::of) copies them.
    pub fn options(&self) -> Vec<Description<'_>> {
        // SAFETY: the options belong to the handle.
        unsafe { options::describe(sys::lc_model_params(self.handle.get())) }
    }

    /// The number of columns that it takes.
    pub fn columns(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_model_columns(self.handle.get()) })
    }

    /// The number that the training file gave its first column: 1 or 0 for svmlight text, and
    /// otherwise 0.
    pub fn index_base(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_model_index_base(self.handle.get()) }.into())
    }

    /// A column's attribute; or for a table its name, which for a category is `NAME=VALUE`. `None`
    /// if the columns have no names or there is no such column.
    pub fn column_name(&self, index: usize) -> Option<Cow<'_, str>> {
        // SAFETY: any index is allowed, and the string belongs to the handle.
        unsafe { text(sys::lc_model_column_name(self.handle.get(), long(index))) }
    }

    /// The columns of the training table, if there was one.
    pub fn table_columns(&self) -> impl Iterator<Item = TableColumn<'_>> {
        // SAFETY: any index is allowed, and the strings belong to the handle.
        (0..).map_while(|index| unsafe {
            Some(TableColumn {
                name: text(sys::lc_model_table_column(self.handle.get(), index))?,
                role: word(sys::lc_model_table_role(self.handle.get(), index)),
            })
        })
    }

    /// The number of classes; 0 for regression.
    pub fn class_count(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_model_class_count(self.handle.get()) }.into())
    }

    /// A class's label, if there is such a class.
    pub fn class_name(&self, index: usize) -> Option<Cow<'_, str>> {
        // SAFETY: any index is allowed, and the string belongs to the handle.
        unsafe { text(sys::lc_model_class_name(self.handle.get(), int(index))) }
    }

    /// A label's class, if there is such a class.
    pub fn class_index(&self, label: &str) -> Option<usize> {
        let label = c_string(label).ok()?;
        // SAFETY: the handle and the string are live.
        usize::try_from(unsafe { sys::lc_model_class_index(self.handle.get(), label.as_ptr()) })
            .ok()
    }

    /// The labels of all classes, if they were integers.
    pub fn class_integers(&self) -> Option<&[i64]> {
        // SAFETY: the handle owns one integer for each class, or gives null.
        unsafe {
            let integers = sys::lc_model_class_integers(self.handle.get());
            (!integers.is_null()).then(|| values(integers, self.class_count()))
        }
    }

    /// Why the fit ended.
    pub fn stop_reason(&self) -> StopReason {
        // SAFETY: the string belongs to the handle.
        StopReason::named(unsafe { word(sys::lc_model_stop_reason(self.handle.get())) })
    }

    /// The objective, summed over the class problems: the dual one for a kernel SVM, and the last
    /// epoch's mistakes for a perceptron.
    pub fn objective(&self) -> f64 {
        // SAFETY: the handle is live.
        unsafe { sys::lc_model_objective(self.handle.get()) }
    }

    /// The estimated relative distance of the objective from its optimum; NaN for a perceptron.
    pub fn gap(&self) -> f64 {
        // SAFETY: the handle is live.
        unsafe { sys::lc_model_gap(self.handle.get()) }
    }

    /// A proven upper bound on `(objective - optimum) / objective`, from the duality gap of a
    /// linear model with a penalty. `None` if the fit has no such bound.
    pub fn gap_bound(&self) -> Option<f64> {
        // SAFETY: the handle is live.
        let bound = unsafe { sys::lc_model_gap_bound(self.handle.get()) };
        (!bound.is_nan()).then_some(bound)
    }

    /// The algorithms that fitted a linear model, joined by `+`, if the model records them. The
    /// names may change between releases.
    pub fn plan(&self) -> Option<Cow<'_, str>> {
        // SAFETY: the string belongs to the handle.
        unsafe { text(sys::lc_model_plan(self.handle.get())) }
    }

    /// The iterations, summed over the class problems.
    pub fn iterations(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_model_iterations(self.handle.get()) })
    }

    /// The names of its fitted arrays, such as `weights` and `intercepts`. `linclass.h` describes
    /// each.
    pub fn array_names(&self) -> impl Iterator<Item = &str> {
        // SAFETY: any index is allowed, and the strings belong to the handle.
        unsafe {
            listed(|index| sys::lc_model_array_name(self.handle.get(), index))
                .map(|name| word(name))
        }
    }

    /// The rows and columns of a fitted array.
    pub fn array_shape(&self, name: &str) -> Result<(usize, usize)> {
        let (name, mut rows, mut columns) = (c_string(name)?, 0, 0);
        // SAFETY: the handle, the name and both places are live.
        call(|error| unsafe {
            sys::lc_model_array_shape(
                self.handle.get(),
                name.as_ptr(),
                &mut rows,
                &mut columns,
                error,
            )
        })?;
        Ok((size(rows), size(columns)))
    }

    /// A dense copy of a fitted array.
    pub fn array(&self, name: &str) -> Result<Dense> {
        let (rows, columns) = self.array_shape(name)?;
        let mut dense = Dense::filled(rows, columns, 0.0)?;
        let (name, out) = (c_string(name)?, dense.values_mut());
        // SAFETY: the handle and the name are live, and the capacity is the buffer's.
        call(|error| unsafe {
            sys::lc_model_array(
                self.handle.get(),
                name.as_ptr(),
                out.as_mut_ptr(),
                long(out.len()),
                error,
            )
        })?;
        Ok(dense)
    }

    /// A fitted array as a dataset. [`Dataset::to_csr`] then reads a large and sparse one without
    /// making it dense.
    pub fn borrow_array(&self, name: &str) -> Result<Dataset<'_>> {
        let name = c_string(name)?;
        // SAFETY: the handle and the name are live, and the dataset borrows the model.
        Handle::create(|dataset, error| unsafe {
            sys::lc_model_borrow_array(self.handle.get(), name.as_ptr(), dataset, error)
        })
        .map(Dataset::new)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("kind", &self.kind())
            .field("columns", &self.columns())
            .field("classes", &self.class_count())
            .finish_non_exhaustive()
    }
}
