//! Callbacks run, live as long as they are needed, and never unwind through the library.

mod common;

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use common::{assert_close, assert_fails, assert_resumes, bands, raise};
use linclass::{ErrorKind, Features, Model, Output, Params, Result, Structure, Tile};

fn gaussian(tile: Tile<'_>) {
    tile.fill(|a, b| (-a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>()).exp());
}

#[test]
fn progress_rises_to_one() -> Result<()> {
    let mut fractions = Vec::new();
    Model::fit(
        &bands(100, 3)?,
        &Params::new("logistic")?.progress(|progress| {
            fractions.push(progress.fraction);
            Continue(())
        }),
    )?;
    assert!(fractions.is_sorted() && fractions.len() > 1);
    assert_eq!(fractions.last(), Some(&1.0));
    Ok(())
}

#[test]
fn progress_cancels_or_panics() -> Result<()> {
    let (data, params) = (
        bands(100, 3)?,
        Params::new("logistic")?.progress(|_| raise()),
    );
    assert_resumes(|| Model::fit(&data, &params));
    assert_resumes(|| Model::fit(&data, &params));
    assert_fails(
        Model::fit(&data, &params.progress(|_| Break(()))),
        ErrorKind::Cancelled,
    );
    Ok(())
}

#[test]
fn a_quick_fit_ends_before_its_progress_interval() -> Result<()> {
    let params = Params::new("logistic")?.progress(|_| raise());
    Model::fit(
        &bands(20, 2)?,
        &params.progress_interval(Duration::from_secs(3600)),
    )
    .map(drop)
}

#[test]
fn a_kernel_matches_the_built_in_one() -> Result<()> {
    let data = bands(300, 3)?;
    let tight = || Params::new("svm")?.set("tol", 1e-7);
    let expected =
        Model::fit(&data, &tight()?.set("gamma", 1)?)?.predict(&data, Output::Margins, 1)?;
    let model = Model::fit(&data, &tight()?.kernel(gaussian)?)?;
    assert_close(
        model.predict(&data, Output::Margins, 2)?.values(),
        expected.values(),
    );

    let mut loaded = Model::from_bytes(&model.to_bytes()?)?;
    assert_fails(
        loaded.predict(&data, Output::Margins, 1),
        ErrorKind::Argument,
    );
    loaded.set_kernel(gaussian)?;
    assert_close(
        loaded.predict(&data, Output::Margins, 1)?.values(),
        expected.values(),
    );
    Ok(())
}

#[test]
fn a_kernel_lives_as_long_as_a_model_uses_it() -> Result<()> {
    let (data, witness) = (bands(50, 2)?, Arc::new(()));
    let held = Arc::clone(&witness);
    let params = Params::new("perceptron")?.kernel(move |tile| {
        let _ = &held;
        gaussian(tile);
    })?;
    let model = Model::fit(&data, &params)?.fit_continue(&data, None)?;
    drop(params);
    assert_eq!(Arc::strong_count(&witness), 2);

    // Options with a kernel of their own replace the inherited one.
    let replaced = model.fit_continue(
        &data,
        Some(&Params::of(&model)?.kernel(|tile| tile.out.fill(0.0))?),
    )?;
    drop(model);
    assert_eq!(Arc::strong_count(&witness), 1);
    let margins = replaced.predict(&data, Output::Margins, 1)?.into_values();
    assert!(margins.iter().all(|&margin| margin == margins[0]));
    Ok(())
}

#[test]
fn a_panic_in_a_kernel_reaches_the_caller() -> Result<()> {
    let data = bands(600, 4)?;
    for kind in ["svm", "svr", "one-class", "kernel-ridge", "perceptron"] {
        let params = Params::new(kind)?.set("threads", 2)?.kernel(|_| raise())?;
        assert_resumes(|| Model::fit(&data, &params));
    }
    let mut model = Model::fit(&data, &Params::new("svm")?.kernel(gaussian)?)?;
    model.set_kernel(|_| raise())?;
    assert_resumes(|| model.predict(&data, Output::Scores, 2));
    assert_resumes(|| model.evaluate(&data, 2));
    Ok(())
}

/// One example that is always decoded wrongly.
struct Stubborn {
    decode: fn(&[f64]),
    describe: fn(bool, &mut Features<'_>),
}

impl Structure for Stubborn {
    fn examples(&self) -> usize {
        1
    }

    fn features(&self) -> usize {
        2
    }

    fn decode(&mut self, _: usize, weights: &[f64]) -> bool {
        (self.decode)(weights);
        true
    }

    fn describe(&mut self, _: usize, truth: bool, phi: &mut Features<'_>) {
        (self.describe)(truth, phi);
    }
}

#[test]
fn a_structure_trains_continues_and_fails() -> Result<()> {
    let params = Params::new("perceptron")?
        .set("variant", "plain")?
        .set("max_iter", 3)?;
    let fit = |decode, describe, earlier| {
        Model::fit_structured(&mut Stubborn { decode, describe }, &params, earlier)
    };
    let check: fn(&[f64]) = |weights| assert_eq!(weights.len(), 2);
    let list: fn(bool, &mut Features<'_>) = |truth, phi| phi.add(truth.into(), 2.0);

    let first = fit(check, list, None)?;
    assert_eq!(first.array("weights")?.values(), [-6.0, 6.0]);
    assert_eq!(
        fit(check, list, Some(&first))?.array("weights")?.values(),
        [-12.0, 12.0]
    );
    assert_fails(
        fit(check, |_, phi| phi.add(usize::MAX, 1.0), None),
        ErrorKind::Data,
    );
    assert_resumes(|| fit(|_| raise(), list, None));
    assert_resumes(|| fit(check, |_, _| raise(), None));
    Ok(())
}
