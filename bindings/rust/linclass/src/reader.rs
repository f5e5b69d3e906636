//! Reading a file in batches, and fitting to it as it is read.

use std::borrow::Cow;
use std::path::Path;
use std::{fmt, ptr};

use linclass_sys as sys;

use crate::convert::{c_path, listed, long, size, text};
use crate::handle::Handle;
use crate::{Dataset, Model, Params, Result};

/// A file that is read in constant memory.
pub struct Reader {
    handle: Handle<sys::lc_reader_t>,
}

impl Reader {
    /// Opens a file as [`Dataset::read`] does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Params::reader()?)
    }

    /// Opens a file as [`Dataset::read_with`] does. A table of several batches needs the options
    /// from [`Params::reader_for`].
    pub fn open_with(path: impl AsRef<Path>, options: &Params<'_>) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the path and the options are live, and the reader copies both.
        let handle = Handle::create(|reader, error| unsafe {
            sys::lc_reader_open(path.as_ptr(), options.handle.get(), reader, error)
        })?;
        Ok(Self { handle })
    }

    /// The next rows, or `None` after the last. A batch ends once it has `rows` rows or takes about
    /// `bytes`; 0 is no limit. The first and the last may have no rows, and a sequence is never cut.
    /// Each has its own classes and, in svmlight text, its own width. A failure is final.
    pub fn next_batch(&mut self, rows: usize, bytes: usize) -> Result<Option<Dataset<'static>>> {
        // SAFETY: the handle is not shared, and a batch borrows nothing from it.
        let batch = Handle::create_if_any(|batch, error| unsafe {
            sys::lc_reader_next(self.handle.get_mut(), long(rows), long(bytes), batch, error)
        })?;
        Ok(batch.map(Dataset::new))
    }

    /// The number of rows that have been read.
    pub fn rows(&self) -> usize {
        // SAFETY: the handle is live.
        size(unsafe { sys::lc_reader_rows(self.handle.get()) })
    }

    /// As [`Dataset::notes`], so far. Those that count cells come with the last batch.
    pub fn notes(&self) -> impl Iterator<Item = Cow<'_, str>> {
        // SAFETY: any index is allowed, and a note lasts until a call that takes `&mut self`.
        unsafe {
            listed(|index| sys::lc_reader_note(self.handle.get(), index))
                .filter_map(|note| text(note))
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Reader")
            .field("rows", &self.rows())
            .finish_non_exhaustive()
    }
}

impl Model {
    /// Trains a linear perceptron, a model with `solver=sgd`, or LVQ by one of Kohonen's rules, on
    /// all the rows that `reader` has left, within `memory_mb`. They are copied to a scratch file.
    /// It goes on from `earlier` if given, as [`fit_continue`](Self::fit_continue) does.
    pub fn fit_stream(
        reader: &mut Reader,
        params: &Params<'_>,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let start = earlier.map_or(ptr::null(), |earlier| earlier.handle.get());
        // SAFETY: the reader is not shared, and the other handles and all that they borrow are live.
        Self::train(Some(params), earlier, |model, error| unsafe {
            sys::lc_fit_stream(
                start,
                reader.handle.get_mut(),
                params.handle.get(),
                model,
                error,
            )
        })
    }
}
