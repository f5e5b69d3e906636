//! Saving and loading.

use std::path::Path;

use linclass_sys as sys;

use crate::convert::{c_path, long, size};
use crate::dense::buffer;
use crate::handle::{Handle, call};
use crate::{Model, Result};

impl Model {
    /// Writes beside `path`, syncs and renames, so that `path` is always a whole model.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the handle and the path are live.
        call(|error| unsafe { sys::lc_model_save(self.handle.get(), path.as_ptr(), error) })
    }

    /// Reads a model that was saved from any language, or by the command.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the path is live.
        Handle::create(|model, error| unsafe { sys::lc_model_load(path.as_ptr(), model, error) })
            .map(Self::new)
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        // SAFETY: the handle is live.
        let count = unsafe { sys::lc_model_byte_count(self.handle.get()) };
        let mut bytes = buffer(size(count), 0_u8)?;
        // SAFETY: the buffer has `count` bytes.
        call(|error| unsafe {
            sys::lc_model_to_bytes(self.handle.get(), bytes.as_mut_ptr().cast(), count, error)
        })?;
        Ok(bytes)
    }

    /// The model that these bytes hold.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        // SAFETY: the count is the slice's, and the model keeps no pointer into it.
        Handle::create(|model, error| unsafe {
            sys::lc_model_from_bytes(bytes.as_ptr().cast(), long(bytes.len()), model, error)
        })
        .map(Self::new)
    }
}
