//! Views of the caller's rows. Their constructors ensure that the library reads within the slices.

use std::ffi::c_void;
use std::marker::PhantomData;

use linclass_sys as sys;

use crate::convert::long;
use crate::{Error, Result};

mod sealed {
    /// A type with the layout that its code stands for.
    pub trait Element: Copy + Sync {
        const CODE: linclass_sys::lc_type_t;
    }
}

/// The type of a matrix's values: `f32` or `f64`.
pub trait Real: sealed::Element {}

/// The type of a sparse matrix's indices and row starts: `i32`, `i64`, `u32`, `u64` or `usize`.
/// The top bit of an unsigned one must be clear.
pub trait Index: sealed::Element + TryInto<usize> {}

macro_rules! elements {
    ($role:ident: $($name:ty => $code:expr),*) => {$(
        impl sealed::Element for $name {
            const CODE: sys::lc_type_t = $code;
        }
        impl $role for $name {}
    )*};
}

elements!(Real: f32 => sys::LC_F32, f64 => sys::LC_F64);
elements!(Index: i32 => sys::LC_I32, u32 => sys::LC_I32, i64 => sys::LC_I64, u64 => sys::LC_I64);
elements!(Index: usize => if usize::BITS == 64 { sys::LC_I64 } else { sys::LC_I32 });

/// The order of a dense matrix's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Order {
    /// Row after row.
    RowMajor = sys::LC_ROW_MAJOR,
    /// Column after column.
    ColumnMajor = sys::LC_COLUMN_MAJOR,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout {
    Dense {
        order: sys::lc_order_t,
        stride: i64,
    },
    Sparse {
        indices: *const c_void,
        starts: *const c_void,
        index_type: sys::lc_type_t,
    },
}

/// Dense or sparse rows in the caller's memory.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    pub(crate) values: *const c_void,
    pub(crate) value_type: sys::lc_type_t,
    pub(crate) layout: Layout,
    rows: usize,
    columns: usize,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: a matrix stands for shared slices of numbers.
unsafe impl Send for Matrix<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Matrix<'_> {}

impl<'a> Matrix<'a> {
    /// Exactly `rows` x `columns` values, in row-major order.
    pub fn dense<T: Real>(values: &'a [T], rows: usize, columns: usize) -> Result<Self> {
        if rows.checked_mul(columns) != Some(values.len()) {
            return Err(Error::argument(format!(
                "{} values are not {rows} x {columns}",
                values.len()
            )));
        }
        Self::strided(values, Order::RowMajor, rows, columns, columns)
    }

    /// Dense values with `stride` elements from one row to the next, or in column-major order from
    /// one column to the next. The last row or column needs no padding.
    ///
    /// ```
    /// use linclass::{Matrix, Order};
    ///
    /// let values = [1.0_f32, 2.0, f32::NAN, 3.0, 4.0];
    /// assert!(Matrix::strided(&values, Order::ColumnMajor, 2, 2, 3).is_ok());
    /// assert!(Matrix::strided(&values, Order::ColumnMajor, 2, 2, 4).is_err());
    /// ```
    pub fn strided<T: Real>(
        values: &'a [T],
        order: Order,
        rows: usize,
        columns: usize,
        stride: usize,
    ) -> Result<Self> {
        let (lines, length) = match order {
            Order::RowMajor => (rows, columns),
            Order::ColumnMajor => (columns, rows),
        };
        let end = lines
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(length));
        if stride < length || end > values.len() {
            return Err(Error::argument(format!(
                "{} values do not hold {rows} x {columns} with a stride of {stride}",
                values.len()
            )));
        }
        // SAFETY: the last line ends within the slice.
        Ok(unsafe { Self::from_raw(values.as_ptr(), order, rows, columns, stride) })
    }

    /// # Safety
    /// The stride is at least a line's length, and each line is readable and unchanged for `'a`.
    pub(crate) unsafe fn from_raw<T: Real>(
        values: *const T,
        order: Order,
        rows: usize,
        columns: usize,
        stride: usize,
    ) -> Self {
        let layout = Layout::Dense {
            order: order as _,
            stride: long(stride),
        };
        Self::new(values, layout, rows, columns)
    }

    /// Compressed sparse rows: row `i` has the entries from `starts[i]` up to `starts[i + 1]`. A
    /// row's indices may come in any order, but only once; the call that takes the matrix checks
    /// them.
    ///
    /// ```
    /// let matrix = linclass::Matrix::csr(&[1.0, 2.0, 3.0], &[0, 9, 4], &[0, 2, 3], 10)?;
    /// assert_eq!(matrix.rows(), 2);
    /// # Ok::<(), linclass::Error>(())
    /// ```
    pub fn csr<T: Real, I: Index>(
        values: &'a [T],
        indices: &'a [I],
        starts: &'a [I],
        columns: usize,
    ) -> Result<Self> {
        let entries = values.len();
        if indices.len() != entries {
            return Err(Error::argument(format!(
                "there are {} indices for {entries} values",
                indices.len()
            )));
        }
        let within = |&start: &I| start.try_into().is_ok_and(|start: usize| start <= entries);
        if starts.is_empty() || !starts.iter().all(within) {
            return Err(Error::argument(format!(
                "there must be one more start than rows, each from 0 to {entries}"
            )));
        }
        let layout = Layout::Sparse {
            indices: indices.as_ptr().cast(),
            starts: starts.as_ptr().cast(),
            index_type: I::CODE,
        };
        Ok(Self::new(
            values.as_ptr(),
            layout,
            starts.len() - 1,
            columns,
        ))
    }

    fn new<T: Real>(values: *const T, layout: Layout, rows: usize, columns: usize) -> Self {
        Self {
            values: values.cast(),
            value_type: T::CODE,
            layout,
            rows,
            columns,
            memory: PhantomData,
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }
}

/// Calls the dense or the sparse form of a function, with a matrix between its other arguments.
macro_rules! call_on_matrix {
    ($dense:path, $sparse:path; $($before:expr),*; $matrix:expr; $($after:expr),*) => {{
        use $crate::{convert::long, matrix::Layout};
        let matrix = $matrix;
        let (values, value_type) = (matrix.values, matrix.value_type);
        let (rows, columns) = (long(matrix.rows()), long(matrix.columns()));
        match matrix.layout {
            Layout::Dense { order, stride } => {
                $dense($($before,)* values, value_type, order, rows, columns, stride, $($after),*)
            }
            Layout::Sparse { indices, starts, index_type } => $sparse(
                $($before,)* values, value_type, indices, starts, index_type, rows, columns,
                $($after),*
            ),
        }
    }};
}
pub(crate) use call_on_matrix;
