//! The kernel callback.

use std::ffi::c_void;
use std::slice;
use std::sync::Arc;

use linclass_sys as sys;

use crate::convert::{size, values};
use crate::unwind::Trap;
use crate::{ErrorKind, Result};

/// A block of the Gram matrix, for a kernel to fill. The rows are dense and row-major, and have the
/// model's scaling.
///
/// ```
/// let params = linclass::Params::new("svm")?.kernel(|tile| {
///     tile.fill(|a, b| a.iter().zip(b).map(|(a, b)| a.min(*b)).sum());
/// })?;
/// # Ok::<(), linclass::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Tile<'a> {
    /// `a_rows` x `columns` values.
    pub a: &'a [f64],
    /// The number of rows in `a`.
    pub a_rows: usize,
    /// `b_rows` x `columns` values.
    pub b: &'a [f64],
    /// The number of rows in `b`.
    pub b_rows: usize,
    /// The number of values in a row.
    pub columns: usize,
    /// Receives the kernel of row `i` of `a` and row `j` of `b` at `i * b_rows + j`.
    pub out: &'a mut [f64],
}

impl Tile<'_> {
    /// Fills the tile one pair of rows at a time.
    pub fn fill(self, mut kernel: impl FnMut(&[f64], &[f64]) -> f64) {
        let row = |index: usize| index * self.columns..(index + 1) * self.columns;
        for i in 0..self.a_rows {
            for j in 0..self.b_rows {
                self.out[i * self.b_rows + j] = kernel(&self.a[row(i)], &self.b[row(j)]);
            }
        }
    }
}

/// A kernel, shared by the options and the models that point to it. It runs on the library's
/// threads, so it has a trap of its own.
pub(crate) struct Kernel {
    function: Box<dyn Fn(Tile<'_>) + Send + Sync>,
    trap: Trap,
}

impl Kernel {
    pub const CALLBACK: sys::lc_kernel_fn = Some(fill_tile);

    pub fn new(function: impl Fn(Tile<'_>) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            function: Box::new(function),
            trap: Trap::new(),
        })
    }

    /// What goes with [`Self::CALLBACK`].
    pub fn user(self: &Arc<Self>) -> *mut c_void {
        Arc::as_ptr(self).cast_mut().cast()
    }
}

/// Passes on the result of a call that may have used `kernel`, unless the kernel panicked in it.
pub(crate) fn resume<T>(kernel: Option<&Kernel>, result: Result<T>) -> Result<T> {
    match (kernel, &result) {
        (Some(kernel), Err(error)) if error.kind() == ErrorKind::Callback => kernel.trap.resume(),
        _ => {}
    }
    result
}

/// # Safety
/// `user` is a live [`Kernel`], and the rest is as `lc_kernel_fn` describes.
unsafe extern "C" fn fill_tile(
    user: *mut c_void,
    a: *const f64,
    a_rows: i64,
    b: *const f64,
    b_rows: i64,
    columns: i64,
    out: *mut f64,
) -> i32 {
    let (a_rows, b_rows, columns) = (size(a_rows), size(b_rows), size(columns));
    let count = a_rows * b_rows;
    if count == 0 {
        return 0;
    }
    // SAFETY: the caller's promise. `out` is this call's alone, and is initialised before it
    // becomes a slice.
    let (kernel, a, b, out) = unsafe {
        out.write_bytes(0, count);
        (
            &*user.cast::<Kernel>(),
            values(a, a_rows * columns),
            values(b, b_rows * columns),
            slice::from_raw_parts_mut(out, count),
        )
    };
    kernel.trap.run(|| {
        (kernel.function)(Tile {
            a,
            a_rows,
            b,
            b_rows,
            columns,
            out,
        });
        0
    })
}
