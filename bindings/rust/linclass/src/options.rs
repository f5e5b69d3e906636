//! An option's value, and its entry in the library's table.

use std::borrow::Cow;
use std::time::Duration;

use linclass_sys as sys;

use crate::convert::{listed, text, word};

/// What an option is set to. Strings, numbers and booleans convert to it, and a `Duration` as its
/// seconds.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// As on the command line: `0.5`, `true`, `newton`.
    Text(Cow<'a, str>),
    /// A number.
    Number(f64),
}

impl<'a> Value<'a> {
    /// A number becomes the shortest digits that read back as it.
    pub(crate) fn into_text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => format!("{number:?}")
                .trim_end_matches(".0")
                .to_owned()
                .into(),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<Duration> for Value<'_> {
    fn from(duration: Duration) -> Self {
        Self::Number(duration.as_secs_f64())
    }
}

macro_rules! values_by_text {
    ($($name:ty),*) => {$(
        impl From<$name> for Value<'_> {
            fn from(value: $name) -> Self {
                Self::Text(value.to_string().into())
            }
        }
    )*};
}

values_by_text!(String, bool, f32, i32, i64, u32, u64, usize);

/// An option and its present value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description<'a> {
    /// What [`Params::set`](crate::Params::set) knows it by.
    pub name: &'a str,
    /// The present value, in a form that it can be set to.
    pub value: Cow<'a, str>,
    /// The default, in the same form.
    pub default: &'a str,
    /// `boolean`, `integer`, `real`, `choice` or `text`.
    pub value_type: &'a str,
    /// The words that it takes.
    pub words: Vec<&'a str>,
    /// The numbers that it takes, such as `(0, inf]`; may be empty.
    pub range: &'a str,
    /// What it does.
    pub help: &'a str,
}

/// # Safety
/// `params` is live and unchanged for `'a`.
pub(crate) unsafe fn describe<'a>(params: *const sys::lc_params_t) -> Vec<Description<'a>> {
    // SAFETY: each string belongs to `params`, and each name is one that it gave.
    unsafe {
        listed(|index| sys::lc_params_name(params, index))
            .map(|name| {
                let field = |field| sys::lc_params_describe(params, name, field);
                Description {
                    name: word(name),
                    value: text(field(sys::LC_FIELD_VALUE)).unwrap_or_default(),
                    default: word(field(sys::LC_FIELD_DEFAULT)),
                    value_type: word(field(sys::LC_FIELD_TYPE)),
                    words: word(field(sys::LC_FIELD_WORDS))
                        .split_terminator('|')
                        .collect(),
                    range: word(field(sys::LC_FIELD_RANGE)),
                    help: word(field(sys::LC_FIELD_HELP)),
                }
            })
            .collect()
    }
}
