//! Searches, against the closed form of ridge regression through the origin: the slope is
//! sum(x y) / (sum(x x) + alpha).

mod common;

use std::ops::ControlFlow::Break;

use common::{assert_close, assert_fails, assert_resumes, bands, labelled, raise};
use linclass::{
    Cancel, Dataset, ErrorKind, Matrix, Model, Output, Params, Result, Search, StopReason,
};

fn regression<'a>(x: &'a [f64], y: &[f64]) -> Result<Dataset<'a>> {
    let mut data = Dataset::borrow(Matrix::dense(x, x.len(), 1)?)?;
    data.set_targets(y, 1)?;
    Ok(data)
}

fn ridge() -> Result<Params<'static>> {
    Params::new("ridge")?
        .set("task", "regress")?
        .set("fit_intercept", false)
}

#[test]
fn the_scores_and_the_refit_match_the_closed_form() -> Result<()> {
    let data = regression(&[1.0, 2.0, 3.0], &[1.0, 2.0, 3.0])?;
    let (model, report) =
        Search::with_options(&ridge()?, &Params::search()?.set("metric", "mae")?)?
            .axis("alpha", [5.0, 0.5])?
            .fold(&[2], None)?
            .fold(&[0], Some(&[1]))?
            .tune(&data)?;
    let (first, best) = (&report.cells[0], &report.cells[1]);
    assert_eq!((&*report.metric, report.best), ("mae", 1));
    assert_eq!(first.params.option("alpha").unwrap().value, "5");
    assert!(first.outcome == Ok(StopReason::Converged) && !first.time.is_zero());
    assert_close(&first.scores, &[1.5, 5.0 / 9.0]);
    assert_close(&[first.mean], &[(1.5 + 5.0 / 9.0) / 2.0]);
    for model in [model, Model::fit(&data, &best.params)?] {
        assert_close(model.array("weights")?.values(), &[14.0 / 14.5]);
    }
    Ok(())
}

#[test]
fn a_group_stays_in_one_fold() -> Result<()> {
    let mut data = regression(&[1.0; 4], &[0.0, 3.0, 3.0, 0.0])?;
    data.set_groups(&[-4, 9, 9, -4])?;
    let mut report = Search::with_options(&ridge()?, &Params::search()?.set("folds", 2)?)?
        .cell(&ridge()?.set("alpha", 1)?)?
        .cross_validate(&data)?;
    report.cells[0].scores.sort_by(f64::total_cmp);
    assert_close(&report.cells[0].scores, &[2.0, 3.0]);
    Ok(())
}

#[test]
fn a_cell_may_fail_but_a_mistake_is_refused() -> Result<()> {
    let data = labelled(
        &[0, 1, 2, 3, 4, 5, 6, 7].map(f64::from),
        &[0, 0, 0, 0, 0, 0, 1, 1],
    )?;
    let (svm, two) = (Params::new("svm")?, Params::search()?.set("folds", 2)?);
    let search = || Search::with_options(&svm, &two);
    let report = search()?.axis("nu", [0.9, 0.2])?.cross_validate(&data)?;
    assert!(report.best == 1 && report.cells[0].outcome.is_err() && report.cells[0].mean.is_nan());
    assert!(search()?.cross_validate(&data)?.cells.len() > 1);

    assert_fails(search()?.axis("C", [-1]), ErrorKind::Option);
    assert_fails(search()?.axis("C", [1; 0]), ErrorKind::Argument);
    assert_fails(search()?.cell(&ridge()?), ErrorKind::Argument);
    assert_fails(
        search()?.cell(&Params::new("svm")?.kernel(|_| ())?),
        ErrorKind::Argument,
    );
    assert_fails(search()?.fold(&[0], Some(&[])), ErrorKind::Argument);
    assert_fails(
        Search::new(&svm)?.fold(&[usize::MAX], None)?.tune(&data),
        ErrorKind::Argument,
    );
    assert_fails(Search::with_options(&svm, &svm), ErrorKind::Argument);
    Ok(())
}

#[test]
fn the_model_keeps_the_kernel_when_the_search_is_gone() -> Result<()> {
    let (data, factor) = (bands(60, 2)?, Box::new(1.0));
    let tight = || Params::new("svm")?.set("tol", 1e-7);
    let params =
        tight()?.kernel(move |tile| tile.fill(|a, b| *factor * (a[0] * b[0] + a[1] * b[1])))?;
    let (model, _) = Search::new(&params)?.cell(&params)?.tune(&data)?;
    drop(params);
    let linear = Model::fit(&data, &tight()?.set("kernel", "linear")?)?;
    assert_close(
        model.predict(&data, Output::Scores, 1)?.values(),
        linear.predict(&data, Output::Scores, 1)?.values(),
    );
    Ok(())
}

#[test]
fn a_search_is_cancelled_and_resumes_panics() -> Result<()> {
    let (data, cancel, svm) = (bands(100, 3)?, Cancel::new()?, || Params::new("svm"));
    cancel.request();
    for params in [svm()?.cancel(&cancel), svm()?.progress(|_| Break(()))] {
        assert_fails(Search::new(&params)?.tune(&data), ErrorKind::Cancelled);
    }
    for params in [svm()?.progress(|_| raise()), svm()?.kernel(|_| raise())?] {
        assert_resumes(|| Search::new(&params)?.cross_validate(&data));
        assert_resumes(|| Search::new(&params)?.tune(&data));
    }
    Ok(())
}
