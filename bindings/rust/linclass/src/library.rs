//! Facts about the library that is linked.

use linclass_sys as sys;

use crate::convert::{listed, word};

/// The release, as `major.minor.patch`.
pub fn version() -> &'static str {
    // SAFETY: the string is static.
    unsafe { word(sys::lc_version()) }
}

/// The vector loops in use: `baseline`, `avx2` or `avx512`.
pub fn instruction_set() -> &'static str {
    // SAFETY: the string is static.
    unsafe { word(sys::lc_instruction_set()) }
}

/// The CPU that OpenBLAS chose its code for. `Prescott` on a recent CPU means a slow fallback.
pub fn blas_core() -> &'static str {
    // SAFETY: the string is static.
    unsafe { word(sys::lc_blas_core()) }
}

/// A kind of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    /// What [`Params::new`](crate::Params::new) takes.
    pub name: &'static str,
    /// A line on it.
    pub help: &'static str,
}

/// Every kind of model.
///
/// ```
/// assert!(linclass::kinds().any(|kind| kind.name == "svm"));
/// ```
pub fn kinds() -> impl Iterator<Item = Kind> {
    // SAFETY: any index is allowed, and the strings are static.
    unsafe {
        listed(|index| sys::lc_kind_name(index))
            .zip(0..)
            .map(|(name, index)| Kind {
                name: word(name),
                help: word(sys::lc_kind_help(index)),
            })
    }
}
