//! The linear regression kinds against closed forms, paths, and what a linear fit reports.

mod common;

use std::ops::ControlFlow;

use common::{assert_close, assert_fails, assert_resumes, bands, labelled, raise};
use linclass::{Dataset, ErrorKind, Matrix, Model, Params, Result, StopReason};

/// Two orthogonal columns of mean 0 and variance 1, with y = 1 + 3 x1 - 2 x2. The lasso's weights
/// are then (3, -2), soft-thresholded by alpha.
fn make_orthogonal_dataset() -> Result<Dataset<'static>> {
    let x = [1.0, 1.0, 1.0, -1.0, -1.0, 1.0, -1.0, -1.0];
    let mut data = Dataset::copy(Matrix::dense(&x, 4, 2)?)?;
    data.set_targets(&[2.0, 6.0, -4.0, 0.0], 1)?;
    Ok(data)
}

#[track_caller]
fn assert_weights(model: &Model, expected: &[f64]) {
    assert_close(model.array("weights").unwrap().values(), expected);
}

#[test]
fn elastic_net_soft_thresholds_and_shrinks() -> Result<()> {
    let data = make_orthogonal_dataset()?;
    let params = Params::new("elastic-net")?.set("alpha", 2)?;
    assert_weights(&Model::fit(&data, &params)?, &[1.0, -0.5]);
    let params = params.set("positive", true)?;
    assert_weights(&Model::fit(&data, &params)?, &[1.0, 0.0]);
    Ok(())
}

#[test]
fn squared_linear_svr_without_epsilon_is_ridge() -> Result<()> {
    let params = Params::new("linear-svr")?
        .set("loss", "squared_epsilon_insensitive")?
        .set("epsilon", 0)?
        .set("C", 0.125)?;
    let model = Model::fit(&make_orthogonal_dataset()?, &params)?;
    assert_weights(&model, &[1.5, -1.0]);
    Ok(())
}

#[test]
fn only_linear_fits_have_a_gap_bound_and_a_plan() -> Result<()> {
    let data = bands(60, 2)?;
    let linear = Model::fit(&data, &Params::new("logistic")?)?;
    assert!(linear.gap_bound().is_some_and(|bound| bound < 1e-3));
    assert!(linear.plan().is_some_and(|plan| !plan.is_empty()));
    let lvq = Model::fit(&data, &Params::new("lvq")?)?;
    assert_eq!((lvq.gap_bound(), lvq.plan()), (None, None));
    Ok(())
}

#[test]
fn separable_classes_without_a_penalty_stop_as_separated() -> Result<()> {
    let data = labelled(&[0.0, 1.0, 2.0, 3.0], &[0, 0, 1, 1])?;
    let model = Model::fit(&data, &Params::new("logistic")?.set("penalty", "none")?)?;
    assert_eq!(model.stop_reason(), StopReason::Separated);
    Ok(())
}

#[test]
fn lasso_path_follows_the_order_of_its_values() -> Result<()> {
    let params = Params::new("elastic-net")?.set("l1_ratio", 1)?;
    let models = Model::fit_path(&make_orthogonal_dataset()?, &params, &[1.0, 4.0, 2.5])?;
    assert_eq!(models.len(), 3);
    for (model, expected) in models.iter().zip([[2.0, -1.0], [0.0, 0.0], [0.5, 0.0]]) {
        assert_weights(model, &expected);
    }
    Ok(())
}

#[test]
fn default_path_descends_from_the_largest_useful_alpha() -> Result<()> {
    let params = Params::new("elastic-net")?.set("l1_ratio", 1)?;
    let values = params.default_path_values(&make_orthogonal_dataset()?, 5)?;
    assert_eq!(values.len(), 5);
    assert_close(&values[..1], &[3.0]);
    assert!(values.is_sorted_by(|a, b| a > b));
    Ok(())
}

#[test]
fn path_reports_invalid_values_cancellation_and_panics() -> Result<()> {
    let (data, params) = (bands(60, 2)?, Params::new("logistic")?);
    assert_fails(Model::fit_path(&data, &params, &[]), ErrorKind::Argument);
    assert_fails(
        Model::fit_path(&data, &params, &[1.0, -1.0]),
        ErrorKind::Option,
    );
    assert_fails(
        params.default_path_values(&data, usize::MAX),
        ErrorKind::Argument,
    );
    let params = params.progress(|_| ControlFlow::Break(()));
    assert_fails(
        Model::fit_path(&data, &params, &[1.0]),
        ErrorKind::Cancelled,
    );
    let params = params.progress(|_| raise());
    assert_resumes(|| Model::fit_path(&data, &params, &[1.0]));
    Ok(())
}
