//! Conversions from and to the arrays of `ndarray`.

use ::ndarray::{Array2, ArrayBase, ArrayView2, Data, Ix2};

use crate::{Dense, Error, Matrix, Order, Real, Result};

/// The step from line to line, if each line is contiguous and comes after the one before. The
/// stride of an axis that has no second element means nothing.
fn line_stride(lines: usize, length: usize, outer: isize, inner: isize) -> Option<usize> {
    if lines > 0 && length > 1 && inner != 1 {
        None
    } else if lines <= 1 || length == 0 {
        Some(length)
    } else {
        usize::try_from(outer)
            .ok()
            .filter(|&stride| stride >= length)
    }
}

/// Borrows a view whose rows, or whose columns, are each contiguous and in rising order.
///
/// ```
/// use linclass::{Dataset, Matrix, Model, Output, Params};
/// use ndarray::{Array2, array};
///
/// let x = array![[0.0, 1.0], [1.0, 0.0], [0.0, 2.0], [2.0, 0.0]];
/// let mut data = Dataset::borrow(x.view().try_into()?)?;
/// data.set_integer_labels(&[0, 1, 0, 1])?;
/// let model = Model::fit(&data, &Params::new("logistic")?)?;
/// let p: Array2<f64> = model.predict(Matrix::try_from(&x)?, Output::Probabilities, 0)?.into();
/// assert!(p[[1, 1]] > 0.5);
/// # Ok::<(), linclass::Error>(())
/// ```
impl<'a, T: Real> TryFrom<ArrayView2<'a, T>> for Matrix<'a> {
    type Error = Error;

    fn try_from(view: ArrayView2<'a, T>) -> Result<Self> {
        let (rows, columns) = view.dim();
        let (down, across) = (view.strides()[0], view.strides()[1]);
        let (stride, order) = line_stride(rows, columns, down, across)
            .zip(Some(Order::RowMajor))
            .or(line_stride(columns, rows, across, down).zip(Some(Order::ColumnMajor)))
            .ok_or_else(|| {
                Error::argument("the array's strides need a copy: use as_standard_layout")
            })?;
        // SAFETY: the lines are exactly the view's elements, which it borrows for `'a`.
        Ok(unsafe { Self::from_raw(view.as_ptr(), order, rows, columns, stride) })
    }
}

impl<'a, T: Real, S: Data<Elem = T>> TryFrom<&'a ArrayBase<S, Ix2>> for Matrix<'a> {
    type Error = Error;

    fn try_from(array: &'a ArrayBase<S, Ix2>) -> Result<Self> {
        array.view().try_into()
    }
}

impl<T> From<Dense<T>> for Array2<T> {
    fn from(dense: Dense<T>) -> Self {
        Self::from_shape_vec((dense.rows(), dense.columns()), dense.into_values())
            .expect("there are rows x columns values")
    }
}
