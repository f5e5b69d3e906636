//! A tagger's best labellings.

use std::ptr;

use linclass_sys as sys;

use crate::convert::{int, long};
use crate::handle::call;
use crate::{Dataset, Dense, Error, Model, Result};

/// The best labellings of each sequence, one to a column, best first.
#[derive(Clone, Debug, PartialEq)]
pub struct Tagging {
    /// Rows x paths classes; `None` where a sequence has fewer labellings.
    pub classes: Dense<Option<usize>>,
    /// Sequences x paths scores; minus infinity where a sequence has fewer labellings.
    pub scores: Dense,
}

impl Model {
    /// A tagger's `paths` best labellings of each sequence; at most 1,000. `pins` has for each row
    /// the class that it must get, or `None` to leave it free.
    pub fn tag(
        &self,
        data: &Dataset<'_>,
        pins: Option<&[Option<usize>]>,
        paths: u16,
        threads: usize,
    ) -> Result<Tagging> {
        let rows = data.rows();
        if let Some(count) = pins.map(<[_]>::len).filter(|&count| count != rows) {
            return Err(Error::argument(format!(
                "there are {count} pins for {rows} rows"
            )));
        }
        let pins: Option<Vec<_>> =
            pins.map(|pins| pins.iter().map(|pin| pin.map_or(-1, int)).collect());
        let mut classes = Dense::filled(rows, paths.into(), -1)?;
        let mut scores = Dense::filled(data.sequence_lengths().len(), paths.into(), 0.0)?;
        let out = classes.values_mut();
        // SAFETY: there is a pin for each row, and room for `paths` results per row and sequence.
        call(|error| unsafe {
            sys::lc_tag(
                self.handle.get(),
                data.handle.get(),
                pins.as_ref().map_or(ptr::null(), Vec::as_ptr),
                paths.into(),
                int(threads),
                out.as_mut_ptr(),
                scores.values_mut().as_mut_ptr(),
                long(out.len()),
                error,
            )
        })?;
        Ok(Tagging {
            classes: classes.map(|class| class.try_into().ok()),
            scores,
        })
    }
}
