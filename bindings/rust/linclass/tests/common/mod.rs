//! What the tests share. Each uses only a part.
#![allow(dead_code)]

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::{self, Command};
use std::{env, fs};

use linclass::{Dataset, ErrorKind, Matrix, Result};

pub fn labelled(values: &[f64], labels: &[i64]) -> Result<Dataset<'static>> {
    let mut data = Dataset::copy(Matrix::dense(
        values,
        labels.len(),
        values.len() / labels.len(),
    )?)?;
    data.set_integer_labels(labels)?;
    Ok(data)
}

/// Scattered points in a square, in bands of `classes` classes.
pub fn bands(rows: usize, classes: usize) -> Result<Dataset<'static>> {
    let values: Vec<_> = (0..2 * rows).map(|i| ((i * i) as f64).sin()).collect();
    let labels: Vec<_> = values
        .chunks(2)
        .map(|x| ((x[0] + x[1] + 2.0) / 4.01 * classes as f64) as i64)
        .collect();
    labelled(&values, &labels)
}

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64]) {
    let close = actual.len() == expected.len()
        && actual
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(close, "{actual:?} is not {expected:?}");
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(!error.to_string().is_empty());
}

/// A payload that only these tests raise.
struct Marker;

pub fn raise() -> ! {
    panic::resume_unwind(Box::new(Marker))
}

#[track_caller]
pub fn assert_resumes<T: Debug>(call: impl FnOnce() -> T) {
    assert!(
        panic::catch_unwind(AssertUnwindSafe(call))
            .unwrap_err()
            .is::<Marker>()
    );
}

/// A folder that holds the file `data`, and is removed on drop.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new(name: &str, data: &str) -> Self {
        let path = env::temp_dir().join(format!("linclass-{name}-{}", process::id()));
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("data"), data).unwrap();
        Self(path)
    }

    /// The words that the command prints.
    pub fn run(&self, arguments: &str) -> Vec<String> {
        let command = env::var_os("LINCLASS").unwrap_or("linclass".into());
        let output = Command::new(command)
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .expect("LINCLASS should be the absolute path of the command");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout)
            .split_whitespace()
            .map(String::from)
            .collect()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
