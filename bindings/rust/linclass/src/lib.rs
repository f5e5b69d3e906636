//! Linear classifiers and kernel machines: the safe interface to the C library linclass.
//!
//! Wrap the rows in a [`Dataset`], name a model kind and its options in [`Params`], fit a
//! [`Model`], and predict from it or save it. A [`Search`] chooses options by cross-validation.
//!
//! ```
//! use linclass::{Dataset, Matrix, Model, Params};
//!
//! let x = [0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0];
//! let mut data = Dataset::borrow(Matrix::dense(&x, 4, 2)?)?;
//! data.set_string_labels(&["same", "same", "different", "different"])?;
//!
//! let model = Model::fit(&data, &Params::new("svm")?.set("C", 10)?)?;
//! let row = Matrix::dense(&[0.9, 0.1], 1, 2)?;
//! assert_eq!(model.predict_labels(row, 0)?, ["different"]);
//! # Ok::<(), linclass::Error>(())
//! ```
//!
//! Rows, columns and classes count from 0. An argument `threads` is the most threads to use, and 0
//! means every CPU. Bytes in a label or a message that are not UTF-8 read as U+FFFD. A panic in a
//! callback ends the library's call, and then resumes on the thread that made the call.
//!
//! With the feature `ndarray`, an `ArrayView2` or `&Array2` converts to a [`Matrix`] without a
//! copy, and a [`Dense`] to an `Array2`.

#![warn(missing_docs)]

mod cancel;
mod convert;
mod dataset;
mod dense;
mod error;
mod evaluate;
mod exchange;
mod fit;
mod handle;
mod kernel;
mod library;
mod matrix;
mod model;
#[cfg(feature = "ndarray")]
mod ndarray;
mod options;
mod params;
mod path;
mod predict;
mod progress;
mod reader;
mod report;
mod search;
mod storage;
mod structured;
mod tag;
mod unwind;
mod workers;

pub use cancel::Cancel;
pub use dataset::{Csr, Dataset};
pub use dense::Dense;
pub use error::{Error, ErrorKind, Result};
pub use evaluate::{ClassMetrics, Evaluation};
pub use exchange::Format;
pub use kernel::Tile;
pub use library::{Kind, blas_core, instruction_set, kinds, version};
pub use matrix::{Index, Matrix, Order, Real};
pub use model::{Model, StopReason, TableColumn};
pub use options::{Description, Value};
pub use params::Params;
pub use predict::{Output, Rows};
pub use progress::Progress;
pub use reader::Reader;
pub use report::{Cell, Report};
pub use search::Search;
pub use structured::{Features, Structure};
pub use tag::Tagging;
