//! The rectangular results that the library writes.

use crate::{Error, ErrorKind, Result};

/// Values in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense<T = f64> {
    rows: usize,
    columns: usize,
    values: Vec<T>,
}

/// `count` copies of `value`, or an error if there is no memory for them.
pub(crate) fn buffer<T: Clone>(count: usize, value: T) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(count)
        .map_err(|error| Error::new(ErrorKind::Memory, error.to_string()))?;
    values.resize(count, value);
    Ok(values)
}

impl<T> Dense<T> {
    pub(crate) fn filled(rows: usize, columns: usize, value: T) -> Result<Self>
    where
        T: Clone,
    {
        let values = buffer(rows.saturating_mul(columns), value)?;
        Ok(Self {
            rows,
            columns,
            values,
        })
    }

    pub(crate) fn map<U>(self, function: impl FnMut(T) -> U) -> Dense<U> {
        Dense {
            rows: self.rows,
            columns: self.columns,
            values: self.values.into_iter().map(function).collect(),
        }
    }

    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, index: usize) -> &[T] {
        assert!(index < self.rows, "no row {index} among {}", self.rows);
        &self.values[index * self.columns..][..self.columns]
    }

    /// All values, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The same, without a copy.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }
}
