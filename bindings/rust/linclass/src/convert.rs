//! Strings, paths, counts and slices, to and from their C forms.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::slice;

use crate::{Error, Result};

pub(crate) fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    let bytes = text.as_ref();
    CString::new(bytes)
        .map_err(|_| Error::argument(format!("'{}' has a NUL byte", bytes.escape_ascii())))
}

/// Gives `function` the texts as an array of C strings.
pub(crate) fn with_c_strings<T>(
    texts: impl IntoIterator<Item = impl AsRef<str>>,
    function: impl FnOnce(&[*const c_char]) -> Result<T>,
) -> Result<T> {
    let texts = texts
        .into_iter()
        .map(|text| c_string(text.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    function(&texts.iter().map(|text| text.as_ptr()).collect::<Vec<_>>())
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    c_string(path.as_os_str().as_encoded_bytes())
}

/// A count or an index for the library. One that is too large stays out of every range.
pub(crate) fn long(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

/// The same for several.
pub(crate) fn longs(counts: &[usize]) -> Vec<i64> {
    counts.iter().copied().map(long).collect()
}

/// The same in 32 bits.
pub(crate) fn int(count: usize) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

/// A count from the library. One that is too large cannot be allocated.
pub(crate) fn size(count: i64) -> usize {
    count.try_into().unwrap_or(usize::MAX)
}

/// # Safety
/// `pointer` is null, or a C string that stays unchanged for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// Text from the library's own tables, which is ASCII. Null gives the empty string.
///
/// # Safety
/// As for [`text`].
pub(crate) unsafe fn word<'a>(pointer: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    match unsafe { text(pointer) } {
        Some(Cow::Borrowed(word)) => word,
        _ => "",
    }
}

/// The strings at the indices 0, 1, ... up to the first null.
pub(crate) fn listed(at: impl FnMut(i32) -> *const c_char) -> impl Iterator<Item = *const c_char> {
    (0..).map(at).take_while(|name| !name.is_null())
}

/// # Safety
/// Unless `count` is 0, `pointer` has that many values, which stay unchanged for `'a`.
pub(crate) unsafe fn values<'a, T>(pointer: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(pointer, count) }
}
