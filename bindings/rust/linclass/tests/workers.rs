//! Two threads share a fit.

mod common;

use std::error::Error;
use std::sync::mpsc;
use std::thread;

use common::{assert_close, assert_fails, assert_resumes, bands, labelled, raise};
use linclass::{Dataset, ErrorKind, Model, Params, Result};

fn tight() -> Result<Params<'static>> {
    Params::new("logistic")?.set("tol", 1e-12)
}

/// The options of two workers, each of which hangs up when they are dropped. The second calls
/// `hook` before each sum.
fn pair(hook: fn()) -> Result<(Params<'static>, Params<'static>)> {
    let worker = |index, to: mpsc::Sender<Vec<f64>>, from: mpsc::Receiver<Vec<f64>>, hook: fn()| {
        tight()?.workers(index, 2, move |values| -> Result<(), Box<dyn Error>> {
            hook();
            to.send(values.to_vec())?;
            for (value, theirs) in values.iter_mut().zip(from.recv()?) {
                *value += theirs;
            }
            Ok(())
        })
    };
    let (there, back) = (mpsc::channel(), mpsc::channel());
    Ok((
        worker(0, there.0, back.1, || ())?,
        worker(1, back.0, there.1, hook)?,
    ))
}

#[test]
fn workers_get_the_model_of_all_their_rows() -> Result<()> {
    let (ours, theirs) = (bands(40, 2)?, labelled(&[3.0, -1.0, -2.0, 4.0], &[0, 0])?);
    let whole = Dataset::concatenate([&ours, &theirs])?;
    assert_eq!(
        whole.to_csr()?.values.last_chunk(),
        Some(&[3.0, -1.0, -2.0, 4.0])
    );
    assert_eq!(Dataset::concatenate([])?.rows(), 0);

    let (first, second) = pair(|| ())?;
    let other = thread::spawn(move || Model::fit(&theirs, &second));
    let weights = Model::fit(&ours, &first)?.array("weights")?;
    assert_eq!(other.join().unwrap()?.array("weights")?, weights);
    assert_close(
        weights.values(),
        Model::fit(&whole, &tight()?)?.array("weights")?.values(),
    );
    Ok(())
}

#[test]
fn a_panic_in_one_sum_is_an_error_in_the_other() -> Result<()> {
    let (data, (first, second)) = (&bands(40, 2)?, pair(|| raise())?);
    let error = thread::scope(|scope| {
        scope.spawn(move || assert_resumes(|| Model::fit(data, &second)));
        Model::fit(data, &first).unwrap_err()
    });
    assert_eq!(error.kind(), ErrorKind::Callback);
    assert!(error.to_string().ends_with("closed channel"), "{error}");
    assert_fails(
        tight()?.workers(2, 2, |_| Err("unused")),
        ErrorKind::Argument,
    );
    Ok(())
}

/// Returns the error of both workers. Neither closes its channels before both have returned.
fn fail_one_worker(
    fail: impl FnOnce(&Params<'_>) -> linclass::Error,
    c: f64,
) -> Result<linclass::Error> {
    let (data, (first, second)) = (bands(40, 2)?, pair(|| ())?);
    let second = second.set("C", c)?;
    thread::scope(|scope| {
        let healthy = scope.spawn(|| Model::fit(&data, &first).unwrap_err());
        let error = fail(&second);
        assert_eq!(healthy.join().unwrap(), error);
        Ok(error)
    })
}

#[test]
fn an_invalid_option_fails_every_worker() -> Result<()> {
    let data = bands(40, 2)?;
    let error = fail_one_worker(|params| Model::fit(&data, params).unwrap_err(), -1.0)?;
    assert_eq!(error.kind(), ErrorKind::Option);
    assert!(
        error.to_string().starts_with("worker 1: C must be"),
        "{error}"
    );
    Ok(())
}

#[test]
fn an_abort_fails_every_worker() -> Result<()> {
    let cause = Dataset::read("missing.svm").unwrap_err();
    let error = fail_one_worker(|params| params.abort(cause.clone()), 1.0)?;
    assert_eq!(error.kind(), ErrorKind::Io);
    assert_eq!(error.to_string(), format!("worker 1: {cause}"));
    Ok(())
}
