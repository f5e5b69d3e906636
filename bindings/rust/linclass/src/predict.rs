//! Prediction.

use std::borrow::Cow;

use linclass_sys as sys;

use crate::convert::{int, long, size};
use crate::handle::call;
use crate::matrix::call_on_matrix;
use crate::{Dataset, Dense, Error, Matrix, Model, Result, kernel};

/// What to predict for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum Output {
    /// The index of the class with the highest score; for regression, the value of each target.
    Prediction = sys::LC_OUTPUT_PREDICTION,
    /// One per class; for two classes one in all, positive for the later class. If `probability`
    /// calibrated the model, they are log-probabilities, or for two classes the log-odds.
    Scores = sys::LC_OUTPUT_SCORES,
    /// One per class, summing to 1.
    Probabilities = sys::LC_OUTPUT_PROBABILITIES,
    /// The value of each function, before any voting or calibration.
    Margins = sys::LC_OUTPUT_MARGINS,
    /// The signed distance to each function's hyperplane.
    Distances = sys::LC_OUTPUT_DISTANCES,
    /// For LVQ: from 0 to 1, how much nearer the nearest prototype is than any of another class.
    Confidence = sys::LC_OUTPUT_CONFIDENCE,
    /// For LVQ: the index of the nearest prototype.
    Winner = sys::LC_OUTPUT_WINNER,
    /// For `gmlvq`: the coordinates along the metric's directions, the leading one first.
    Projection = sys::LC_OUTPUT_PROJECTION,
}

/// The rows to predict. A [`Matrix`] and a `&`[`Dataset`] convert to it.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    /// The caller's memory. A tagger takes it as one sequence.
    Matrix(Matrix<'a>),
    /// A dataset. Columns of svmlight text are matched by index, and attributes by name.
    Dataset(&'a Dataset<'a>),
}

impl<'a> From<Matrix<'a>> for Rows<'a> {
    fn from(matrix: Matrix<'a>) -> Self {
        Self::Matrix(matrix)
    }
}

impl<'a> From<&'a Dataset<'_>> for Rows<'a> {
    fn from(dataset: &'a Dataset<'_>) -> Self {
        Self::Dataset(dataset)
    }
}

impl Rows<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Matrix(matrix) => matrix.rows(),
            Self::Dataset(dataset) => dataset.rows(),
        }
    }
}

impl Model {
    /// The number of values per row, or 0 if the model does not give this output.
    pub fn output_width(&self, output: Output) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_model_output_width(self.handle.get(), output as _) })
    }

    /// An output for each row.
    pub fn predict<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        output: Output,
        threads: usize,
    ) -> Result<Dense> {
        let rows = rows.into();
        let mut dense = Dense::filled(rows.count(), self.output_width(output), 0.0)?;
        self.predict_into(rows, output, threads, dense.values_mut())?;
        Ok(dense)
    }

    /// The same into the start of `out`, which needs room for rows x
    /// [`output_width`](Self::output_width) values. It allocates only where the library does.
    pub fn predict_into<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        output: Output,
        threads: usize,
        out: &mut [f64],
    ) -> Result<()> {
        let (model, rows) = (self.handle.get(), rows.into());
        let (output, threads) = (output as sys::lc_output_t, int(threads));
        let (capacity, out) = (long(out.len()), out.as_mut_ptr());
        // SAFETY: the model and the rows are live, and the capacity is the buffer's.
        let result = call(|error| unsafe {
            match rows {
                Rows::Dataset(data) => sys::lc_predict(
                    model,
                    data.handle.get(),
                    output,
                    threads,
                    out,
                    capacity,
                    error,
                ),
                Rows::Matrix(matrix) => call_on_matrix!(
                    sys::lc_predict_dense, sys::lc_predict_csr;
                    model; matrix; output, threads, out, capacity, error
                ),
            }
        });
        kernel::resume(self.kernel.as_deref(), result)
    }

    /// The label of each row's class.
    pub fn predict_labels<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        threads: usize,
    ) -> Result<Vec<Cow<'_, str>>> {
        let names: Vec<_> = (0..).map_while(|class| self.class_name(class)).collect();
        if names.is_empty() {
            return Err(Error::argument("a regression model has no labels"));
        }
        let classes = self.predict(rows, Output::Prediction, threads)?;
        Ok(classes
            .values()
            .iter()
            .map(|&class| names[class as usize].clone())
            .collect())
    }
}
