//! Rows with their labels, targets, weights, groups and sequences.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use linclass_sys as sys;

use crate::convert::{c_path, int, listed, long, longs, size, text, with_c_strings};
use crate::dense::buffer;
use crate::handle::{ErrorSlot, Handle, call};
use crate::matrix::call_on_matrix;
use crate::{Dense, Error, Matrix, Model, Params, Result};

/// Rows to fit to or to predict. `'a` is the life of the memory that they borrow, if any.
///
/// ```compile_fail,E0505
/// # use linclass::{Dataset, Matrix};
/// let values = vec![1.0, 2.0];
/// let data = Dataset::borrow(Matrix::dense(&values, 2, 1).unwrap()).unwrap();
/// drop(values);
/// data.rows();
/// ```
pub struct Dataset<'a> {
    pub(crate) handle: Handle<sys::lc_dataset_t>,
    memory: PhantomData<&'a [u8]>,
}

/// A copy of a dataset's rows, in the form that [`Matrix::csr`] describes.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    /// The value of each entry.
    pub values: Vec<f64>,
    /// The column of each entry.
    pub indices: Vec<i32>,
    /// Each row's first entry, and then the number of entries.
    pub starts: Vec<i64>,
}

impl Dataset<'static> {
    /// Copies the rows.
    pub fn copy(matrix: Matrix<'_>) -> Result<Self> {
        // SAFETY: a matrix describes memory that is readable during the call.
        Handle::create(|dataset, error| unsafe {
            call_on_matrix!(
                sys::lc_dataset_copy_dense, sys::lc_dataset_copy_csr;
                ; matrix; dataset, error
            )
        })
        .map(Self::new)
    }

    /// Copies the rows of several datasets, with their labels and weights but no groups or
    /// sequences. Files of svmlight text are aligned by their indices. Tables are refused.
    pub fn concatenate<'p>(parts: impl IntoIterator<Item = &'p Dataset<'p>>) -> Result<Self> {
        let parts: Vec<_> = parts.into_iter().map(|part| part.handle.get()).collect();
        // SAFETY: the parts are live, and the dataset keeps no pointer into them.
        Handle::create(|dataset, error| unsafe {
            sys::lc_dataset_concatenate(parts.as_ptr(), int(parts.len()), dataset, error)
        })
        .map(Self::new)
    }

    /// Reads a table (CSV or TSV), svmlight text or a NumPy array, gzipped or not. The path `-` is
    /// standard input. To predict a table, read it with [`read_for`](Self::read_for).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path, &Params::reader()?)
    }

    /// Reads a file in the way that a model's training file was read.
    pub fn read_for(path: impl AsRef<Path>, model: &Model) -> Result<Self> {
        Self::read_with(path, &Params::reader_for(model)?)
    }

    /// Reads any format, with options from [`Params::reader`] or [`Params::reader_for`].
    pub fn read_with(path: impl AsRef<Path>, reader: &Params<'_>) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the path and the options are live, and the dataset keeps neither.
        Handle::create(|dataset, error| unsafe {
            sys::lc_dataset_read(path.as_ptr(), reader.handle.get(), dataset, error)
        })
        .map(Self::new)
    }
}

impl<'a> Dataset<'a> {
    /// `handle` must borrow nothing that ends before `'a`.
    pub(crate) fn new(handle: Handle<sys::lc_dataset_t>) -> Self {
        Self {
            handle,
            memory: PhantomData,
        }
    }

    /// Wraps the rows without a copy.
    pub fn borrow(matrix: Matrix<'a>) -> Result<Self> {
        // SAFETY: a matrix describes memory that is readable and unchanged for `'a`.
        Handle::create(|dataset, error| unsafe {
            call_on_matrix!(
                sys::lc_dataset_borrow_dense, sys::lc_dataset_borrow_csr;
                ; matrix; dataset, error
            )
        })
        .map(Self::new)
    }

    /// Hands a slice to a function that copies it.
    ///
    /// # Safety
    /// `setter` must accept any values in the slice, and keep no pointer to it.
    unsafe fn set<T>(&mut self, setter: Setter<T>, values: &[T]) -> Result<()> {
        // SAFETY: the handle is live and not shared, and the count is the slice's.
        call(|error| unsafe {
            setter(
                self.handle.get_mut(),
                values.as_ptr(),
                long(values.len()),
                error,
            )
        })
    }

    /// One class for each row. Classes are sorted by value.
    pub fn set_integer_labels(&mut self, labels: &[i64]) -> Result<()> {
        // SAFETY: the labels are copied.
        unsafe { self.set(sys::lc_dataset_set_integer_labels, labels) }
    }

    /// One class for each row. Classes are sorted by their bytes.
    pub fn set_string_labels(&mut self, labels: &[impl AsRef<str>]) -> Result<()> {
        // SAFETY: each pointer is to a live C string, which is copied.
        with_c_strings(labels, |labels| unsafe {
            self.set(sys::lc_dataset_set_string_labels, labels)
        })
    }

    /// One weight for each row, finite and not negative. A row of weight 0 takes no part in a fit.
    pub fn set_weights(&mut self, weights: &[f64]) -> Result<()> {
        // SAFETY: the weights are checked and copied.
        unsafe { self.set(sys::lc_dataset_set_weights, weights) }
    }

    /// One number for each row. Cross-validation keeps the rows that share one in the same fold.
    pub fn set_groups(&mut self, groups: &[i64]) -> Result<()> {
        // SAFETY: the groups are copied.
        unsafe { self.set(sys::lc_dataset_set_groups, groups) }
    }

    /// For a tagger: cuts the rows into sequences, whose lengths must add up to them.
    pub fn set_sequences(&mut self, lengths: &[usize]) -> Result<()> {
        // SAFETY: the lengths are checked and copied.
        unsafe { self.set(sys::lc_dataset_set_sequences, &longs(lengths)) }
    }

    /// For regression, in place of labels: `width` numbers for each row, in row-major order.
    pub fn set_targets(&mut self, targets: &[f64], width: usize) -> Result<()> {
        let rows = self.rows();
        let width = i32::try_from(width)
            .ok()
            .filter(|_| rows.checked_mul(width) == Some(targets.len()))
            .ok_or_else(|| {
                Error::argument(format!(
                    "{} targets are not {rows} x {width}",
                    targets.len()
                ))
            })?;
        // SAFETY: the slice has `rows` x `width` values, which are copied.
        call(|error| unsafe {
            sys::lc_dataset_set_targets(
                self.handle.get_mut(),
                targets.as_ptr(),
                long(rows),
                width,
                error,
            )
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_dataset_rows(self.handle.get()) })
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_dataset_columns(self.handle.get()) })
    }

    /// As [`Model::column_name`].
    pub fn column_name(&self, index: usize) -> Option<Cow<'_, str>> {
        // SAFETY: any index is allowed, and the string belongs to the handle.
        unsafe { text(sys::lc_dataset_column_name(self.handle.get(), long(index))) }
    }

    /// What the reader decided, skipped or filled in. A note on a likely mistake starts with
    /// `warning: `. It may quote the file, control characters included.
    pub fn notes(&self) -> impl Iterator<Item = Cow<'_, str>> {
        // SAFETY: any index is allowed, and the strings belong to the handle.
        unsafe {
            listed(|index| sys::lc_dataset_note(self.handle.get(), index))
                .filter_map(|note| text(note))
        }
    }

    /// The number of values that are stored.
    pub fn entries(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_dataset_entries(self.handle.get()) })
    }

    /// The number of rows in each sequence.
    pub fn sequence_lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        // SAFETY: the iterator borrows the handle, and any index is allowed.
        unsafe {
            (0..size(sys::lc_dataset_sequences(self.handle.get()))).map(|index| {
                size(sys::lc_dataset_sequence_length(
                    self.handle.get(),
                    long(index),
                ))
            })
        }
    }

    /// A row's class as text, if there is such a row and it has one.
    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        // SAFETY: the text lasts until the labels are set again, which takes `&mut self`.
        unsafe { text(sys::lc_dataset_label(self.handle.get(), long(row))) }
    }

    /// A copy of the rows.
    pub fn to_csr(&self) -> Result<Csr> {
        let entries = self.entries();
        let mut csr = Csr {
            values: buffer(entries, 0.0)?,
            indices: buffer(entries, 0)?,
            starts: buffer(self.rows().saturating_add(1), 0)?,
        };
        // SAFETY: the buffers have room for the entries, and for one more start than rows.
        call(|error| unsafe {
            sys::lc_dataset_export_csr(
                self.handle.get(),
                csr.values.as_mut_ptr(),
                csr.indices.as_mut_ptr(),
                csr.starts.as_mut_ptr(),
                long(entries),
                error,
            )
        })?;
        Ok(csr)
    }

    /// A copy of the targets, or of labels that are numbers, with NaN where a table has none.
    pub fn targets(&self) -> Result<Dense> {
        // SAFETY: the handle is live.
        let width = unsafe { sys::lc_dataset_target_width(self.handle.get()) };
        let mut dense = Dense::filled(self.rows(), size(i64::from(width)), 0.0)?;
        let out = dense.values_mut();
        // SAFETY: the capacity is the buffer's.
        call(|error| unsafe {
            sys::lc_dataset_export_targets(
                self.handle.get(),
                out.as_mut_ptr(),
                long(out.len()),
                error,
            )
        })?;
        Ok(dense)
    }
}

type Setter<T> =
    unsafe extern "C" fn(*mut sys::lc_dataset_t, *const T, i64, ErrorSlot) -> sys::lc_status_t;

impl fmt::Debug for Dataset<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Dataset")
            .field("rows", &self.rows())
            .field("columns", &self.columns())
            .finish_non_exhaustive()
    }
}
