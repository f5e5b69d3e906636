//! What a search found.

use std::time::Duration;

use linclass_sys as sys;

use crate::convert::{size, text, word};
use crate::handle::Handle;
use crate::{Params, Result, StopReason};

/// The scores of a [`Search`](crate::Search). It borrows nothing.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// The name of the metric.
    pub metric: String,
    /// Each setting that was tried.
    pub cells: Vec<Cell>,
    /// The index of the best. Of cells with equal means, that is the first.
    pub best: usize,
}

/// One setting of the options, and how it did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cell {
    /// Its options, without the search's callbacks.
    pub params: Params<'static>,
    /// Its score on each fold, or NaN where that is not defined.
    pub scores: Vec<f64>,
    /// The mean of those that are defined; NaN if a fit failed.
    pub mean: f64,
    /// What its fits took.
    pub time: Duration,
    /// The worst stop reason of its fits, or the message of one that failed.
    pub outcome: Result<StopReason, String>,
}

impl Report {
    /// `search` has run.
    pub(crate) fn of(search: &Handle<sys::lc_search_t>) -> Result<Self> {
        let search = search.get();
        // SAFETY: the handle is live, each index is in range, and all that it lends is copied.
        unsafe {
            let cell = |cell| {
                Ok(Cell {
                    params: Params::copy(sys::lc_search_cell_params(search, cell))?,
                    scores: (0..sys::lc_search_folds(search))
                        .map(|fold| sys::lc_search_score(search, cell, fold))
                        .collect(),
                    mean: sys::lc_search_mean(search, cell),
                    time: Duration::from_secs_f64(sys::lc_search_seconds(search, cell)),
                    outcome: match text(sys::lc_search_failure(search, cell)) {
                        Some(message) => Err(message.into_owned()),
                        None => Ok(StopReason::named(word(sys::lc_search_stop_reason(
                            search, cell,
                        )))),
                    },
                })
            };
            Ok(Self {
                metric: word(sys::lc_search_metric(search)).to_owned(),
                cells: (0..sys::lc_search_cells(search))
                    .map(cell)
                    .collect::<Result<_>>()?,
                best: size(sys::lc_search_best(search).into()),
            })
        }
    }
}
