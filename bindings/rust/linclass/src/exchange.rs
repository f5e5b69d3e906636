//! The model files of LIBSVM and LIBLINEAR.

use std::path::Path;
use std::ptr;

use linclass_sys as sys;

use crate::convert::{c_path, long, word};
use crate::handle::{Handle, call};
use crate::{Model, Result};

/// Another program's model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// That of `svm-train` and `svm-predict`.
    Libsvm,
    /// That of LIBLINEAR's `train` and `predict`.
    Liblinear,
}

impl Model {
    /// Reads a model of LIBSVM or LIBLINEAR, gzipped or not, which then predicts as that program
    /// does. LIBSVM's file has no width, so `columns` gives that of the matrices to be predicted;
    /// `None` takes the highest index in the file.
    pub fn import(path: impl AsRef<Path>, columns: Option<usize>) -> Result<Self> {
        let (path, columns) = (c_path(path.as_ref())?, columns.map_or(0, long));
        // SAFETY: the path is live.
        Handle::create(|model, error| unsafe {
            sys::lc_model_import(path.as_ptr(), columns, model, error)
        })
        .map(Self::new)
    }

    /// Writes the model for another program, as [`save`](Self::save) writes, or fails with the
    /// reason that the format cannot hold it. Gives a sentence on where that program's answers will
    /// differ, if they will.
    pub fn export(&self, path: impl AsRef<Path>, format: Format) -> Result<Option<&'static str>> {
        let format = match format {
            Format::Libsvm => c"libsvm",
            Format::Liblinear => c"liblinear",
        };
        let (path, mut caveat) = (c_path(path.as_ref())?, ptr::null());
        // SAFETY: the handle, both strings and the place for the caveat are live.
        call(|error| unsafe {
            sys::lc_model_export(
                self.handle.get(),
                path.as_ptr(),
                format.as_ptr(),
                &mut caveat,
                error,
            )
        })?;
        // SAFETY: a caveat is static.
        Ok((!caveat.is_null()).then(|| unsafe { word(caveat) }))
    }
}
