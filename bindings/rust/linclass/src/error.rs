//! Failures, from the library and from the checks made before calling it.

use std::fmt;

use linclass_sys as sys;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A wrong size, or a request that the model cannot meet.
    Argument,
    /// An unknown kind or option, or a value that it does not take.
    Option,
    /// Data that cannot be used: NaN, one class, no rows.
    Data,
    /// A result that floating point cannot hold.
    Range,
    /// A file that cannot be opened, read or written.
    Io,
    /// A malformed data file or a damaged model.
    Format,
    /// An allocation failed, or the job needs more than `memory_mb`.
    Memory,
    /// Stopped by the progress callback or by a [`Cancel`](crate::Cancel).
    Cancelled,
    /// The sum across workers failed; or a kernel panicked in several calls at once, and another
    /// of them resumed the panic.
    Callback,
    /// A status of a library that is newer than this crate.
    Other,
}

impl ErrorKind {
    pub(crate) fn of(status: sys::lc_status_t) -> Self {
        match status {
            sys::LC_ERROR_ARGUMENT => Self::Argument,
            sys::LC_ERROR_OPTION => Self::Option,
            sys::LC_ERROR_DATA => Self::Data,
            sys::LC_ERROR_RANGE => Self::Range,
            sys::LC_ERROR_IO => Self::Io,
            sys::LC_ERROR_FORMAT => Self::Format,
            sys::LC_ERROR_MEMORY => Self::Memory,
            sys::LC_ERROR_CANCELLED => Self::Cancelled,
            sys::LC_ERROR_CALLBACK => Self::Callback,
            _ => Self::Other,
        }
    }

    pub(crate) fn to_status(self) -> sys::lc_status_t {
        (sys::LC_ERROR_ARGUMENT..=sys::LC_ERROR_CALLBACK)
            .find(|&status| Self::of(status) == self)
            .unwrap_or(sys::LC_ERROR_ARGUMENT)
    }
}

/// What went wrong and where. The message may quote the data, control characters included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Argument, message)
    }

    /// The same error, with what a callback said of it.
    pub(crate) fn because(self, cause: &str) -> Self {
        Self::new(self.kind, format!("{self}: {cause}"))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
