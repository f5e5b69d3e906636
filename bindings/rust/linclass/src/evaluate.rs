//! Scoring a model on labelled rows.

use std::collections::BTreeMap;
use std::ops::Index;

use linclass_sys as sys;

use crate::convert::{int, listed, text, values, word};
use crate::handle::{ErrorSlot, Handle};
use crate::{Dataset, Dense, Model, Result, kernel};

type Measure = unsafe extern "C" fn(
    *const sys::lc_model_t,
    *const sys::lc_dataset_t,
    i32,
    *mut *mut sys::lc_metrics_t,
    ErrorSlot,
) -> sys::lc_status_t;

/// How a model did on labelled rows. Indexing it by a metric's name indexes `metrics`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// `accuracy`, `balanced_accuracy`, `f1`, `mcc`, `auc` and `log_loss`; or `rmse`, `mae` and
    /// `r2`; for a tagger also those of sequences and chunks. A metric that is not defined for this
    /// model or these rows is left out.
    pub metrics: BTreeMap<String, f64>,
    /// The model's classes, and then any other labels of the rows.
    pub classes: Vec<ClassMetrics>,
    /// The weight of the rows of each of those (a row of this matrix) that were given each (a
    /// column). `None` for regression, and past 2,000 classes.
    pub confusion: Option<Dense>,
}

/// How a model did on one class. A value that is not defined is NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassMetrics {
    /// Its label.
    pub name: String,
    /// Of the rows that were given it, the share that have it.
    pub precision: f64,
    /// Of the rows that have it, the share that were given it.
    pub recall: f64,
    /// The harmonic mean of those two.
    pub f1: f64,
    /// The weight of its rows.
    pub support: f64,
}

impl Index<&str> for Evaluation {
    type Output = f64;

    fn index(&self, metric: &str) -> &f64 {
        &self.metrics[metric]
    }
}

impl Model {
    /// Scores the model on labelled rows, by their weights if they have any.
    pub fn evaluate(&self, data: &Dataset<'_>, threads: usize) -> Result<Evaluation> {
        let measured = self.measure(sys::lc_evaluate, data, threads)?;
        let classes: Vec<_> = (0..).map_while(|index| measured.class(index)).collect();
        Ok(Evaluation {
            metrics: measured.by_name(),
            confusion: measured.confusion(classes.len())?,
            classes,
        })
    }

    /// The mean of each loss at a two-class model's scores, such as `hinge_loss`.
    pub fn evaluate_losses(
        &self,
        data: &Dataset<'_>,
        threads: usize,
    ) -> Result<BTreeMap<String, f64>> {
        Ok(self
            .measure(sys::lc_evaluate_losses, data, threads)?
            .by_name())
    }

    fn measure(&self, measure: Measure, data: &Dataset<'_>, threads: usize) -> Result<Measured> {
        // SAFETY: both handles are live, which is all that either function needs.
        let result = Handle::create(|metrics, error| unsafe {
            measure(
                self.handle.get(),
                data.handle.get(),
                int(threads),
                metrics,
                error,
            )
        });
        kernel::resume(self.kernel.as_deref(), result).map(Measured)
    }
}

struct Measured(Handle<sys::lc_metrics_t>);

impl Measured {
    fn by_name(&self) -> BTreeMap<String, f64> {
        let metrics = self.0.get();
        // SAFETY: the names belong to the handle, and are copied.
        unsafe {
            listed(|index| sys::lc_metrics_name(metrics, index))
                .map(|name| (word(name).to_owned(), sys::lc_metrics_value(metrics, name)))
                .collect()
        }
    }

    fn class(&self, index: i32) -> Option<ClassMetrics> {
        // SAFETY: any index is allowed, and the label is copied.
        unsafe {
            let value = |name| sys::lc_metrics_class_value(self.0.get(), index, name);
            Some(ClassMetrics {
                name: text(sys::lc_metrics_class_name(self.0.get(), index))?.into_owned(),
                precision: value(c"precision".as_ptr()),
                recall: value(c"recall".as_ptr()),
                f1: value(c"f1".as_ptr()),
                support: value(c"support".as_ptr()),
            })
        }
    }

    fn confusion(&self, classes: usize) -> Result<Option<Dense>> {
        // SAFETY: the handle is live.
        let weights = unsafe { sys::lc_metrics_confusion(self.0.get()) };
        if weights.is_null() {
            return Ok(None);
        }
        let mut dense = Dense::filled(classes, classes, 0.0)?;
        // SAFETY: the handle owns a weight for each pair of its classes.
        let weights = unsafe { values(weights, classes * classes) };
        dense.values_mut().copy_from_slice(weights);
        Ok(Some(dense))
    }
}
