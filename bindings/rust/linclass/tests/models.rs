//! Fitted models against closed forms.

mod common;

use std::thread;

use common::{assert_close, assert_fails, bands, labelled};
use linclass::{Cancel, Dataset, ErrorKind, Matrix, Model, Output, Params, Result, StopReason};

#[test]
fn weighted_ridge_has_its_closed_form() -> Result<()> {
    // w = sum(c x y) / (sum(c x x) + alpha), for each target.
    let mut data = Dataset::borrow(Matrix::dense(&[1.0, 2.0], 2, 1)?)?;
    data.set_targets(&[1.0, -2.0, 3.0, 5.0], 2)?;
    data.set_weights(&[3.0, 1.0])?;
    let params = Params::new("ridge")?
        .set("alpha", 0.5)?
        .set("fit_intercept", false)?;
    let model = Model::fit(&data, &params)?;
    assert_close(model.array("weights")?.values(), &[9.0 / 7.5, 4.0 / 7.5]);
    assert_close(
        model.predict(&data, Output::Prediction, 1)?.row(1),
        &[18.0 / 7.5, 8.0 / 7.5],
    );
    assert_eq!((model.class_count(), model.class_integers()), (0, None));
    assert_fails(model.predict_labels(&data, 1), ErrorKind::Argument);
    Ok(())
}

#[test]
fn an_svm_bisects_the_nearest_points() -> Result<()> {
    // f(x) = x / 2 - 3 / 2, from the multipliers 1 / 8 at x = 1 and x = 5.
    let data = labelled(&[0.0, 1.0, 5.0, 7.0], &[-3, -3, 8, 8])?;
    let model = Model::fit(&data, &Params::new("svm")?.set("kernel", "linear")?)?;
    assert_eq!(
        (model.kind(), model.columns(), model.index_base()),
        ("svm", 1, 0)
    );
    assert_eq!(model.stop_reason(), StopReason::Converged);
    assert_close(&[model.objective(), model.gap()], &[-0.125, 0.0]);
    assert!(model.iterations() > 0);
    assert_eq!(model.class_integers(), Some(&[-3, 8][..]));
    assert_eq!(
        (model.class_index("8"), model.class_index("9")),
        (Some(1), None)
    );
    assert_eq!(
        (model.class_name(usize::MAX), model.column_name(0)),
        (None, None)
    );
    assert!(model.array_names().any(|name| name == "dual_coef"));
    assert_close(model.array("dual_coef")?.values(), &[-0.125, 0.125]);
    assert_eq!(
        model.borrow_array("support_vectors")?.to_csr()?.values,
        [1.0, 5.0]
    );
    assert_close(
        model.predict(&data, Output::Distances, 1)?.values(),
        &[-3.0, -2.0, 2.0, 4.0],
    );

    let test = labelled(&[2.0, 4.0], &[8, 8])?;
    assert_eq!(model.evaluate(&test, 1)?["accuracy"], 0.5);
    assert_close(&[model.evaluate_losses(&test, 1)?["hinge_loss"]], &[1.0]);
    Ok(())
}

#[test]
fn a_warm_start_shortens_the_way() -> Result<()> {
    let (data, params) = (bands(200, 3)?, Params::new("logistic")?);
    let cold = Model::fit(&data, &params)?;
    let params = params.warm_start(&cold);
    let warm = Model::fit(&data, &params)?;
    assert!(warm.iterations() < cold.iterations());
    assert_close(&[warm.objective()], &[cold.objective()]);
    let short = Model::fit(&data, &Params::of(&cold)?.set("max_iter", 1)?)?;
    assert_eq!(short.stop_reason(), StopReason::IterationLimit);
    Ok(())
}

#[test]
fn a_perceptron_continues_from_its_weights() -> Result<()> {
    // Each row is orthogonal to all before it, so each is a mistake and adds y x.
    let params = Params::new("perceptron")?
        .set("variant", "plain")?
        .set("fit_intercept", false)?;
    let first = Model::fit(
        &labelled(&[1.0, 0.0, 0.0, 0.0, 2.0, 0.0], &[0, 1])?,
        &params,
    )?;
    let batch = labelled(&[0.0, 0.0, 3.0], &[1])?;
    for params in [None, Some(&params)] {
        assert_eq!(
            first
                .fit_continue(&batch, params)?
                .array("weights")?
                .values(),
            [-1.0, 2.0, 3.0]
        );
    }
    Ok(())
}

#[test]
fn lvq_starts_from_the_prototypes() -> Result<()> {
    let start = labelled(&[0.0, 10.0, 5.0], &[0, 0, 1])?;
    let model = Model::fit(&start, &Params::new("lvq")?.prototypes(&start))?;
    assert_close(model.array("prototypes")?.values(), &[0.0, 10.0, 5.0]);
    let rows = Matrix::dense(&[9.0, 4.0], 2, 1)?;
    assert_eq!(model.predict(rows, Output::Winner, 1)?.values(), [1.0, 2.0]);
    assert_close(
        model.predict(rows, Output::Confidence, 1)?.values(),
        &[15.0 / 17.0; 2],
    );
    Ok(())
}

#[test]
fn a_tagger_ranks_every_labelling() -> Result<()> {
    let mut data = labelled(&[1.0, 0.0, 0.0, 1.0, 0.0, 1.0], &[0, 1, 1])?;
    data.set_sequences(&[2, 1])?;
    assert!(data.sequence_lengths().eq([2, 1]));
    let model = Model::fit(&data, &Params::new("tagger")?)?;

    let tagging = model.tag(&data, None, 3, 1)?;
    assert_eq!(tagging.classes.row(2), [Some(1), Some(0), None]);
    let (margins, moves) = (
        model.predict(&data, Output::Margins, 1)?,
        model.array("transitions")?,
    );
    let score = |class: usize| moves.row(2)[class] + margins.row(2)[class] + moves.row(class)[2];
    assert_close(&tagging.scores.row(1)[..2], &[score(1), score(0)]);

    let pinned = model.tag(&data, Some(&[None, None, Some(0)]), 1, 1)?;
    assert_eq!(pinned.classes.values(), [Some(0), Some(1), Some(0)]);
    assert_fails(model.tag(&data, Some(&[None]), 1, 1), ErrorKind::Argument);
    assert_fails(
        model.tag(&data, Some(&[Some(usize::MAX); 3]), 1, 1),
        ErrorKind::Argument,
    );
    assert_fails(model.tag(&data, None, 0, 1), ErrorKind::Argument);
    Ok(())
}

#[test]
fn every_kind_fits_and_survives_its_bytes() -> Result<()> {
    let mut data = bands(60, 2)?;
    data.set_sequences(&[30, 30])?;
    for kind in linclass::kinds() {
        let params = Params::new(kind.name)?;
        assert!(
            params
                .options()
                .iter()
                .all(|option| !option.help.is_empty() && option.value == option.default)
        );
        let model = Model::fit(&data, &params)?;
        let copy = Model::from_bytes(&model.to_bytes()?)?;
        assert_eq!(Params::of(&copy)?.options(), Params::of(&model)?.options());
        assert_eq!(
            copy.predict(&data, Output::Prediction, 1)?,
            model.predict(&data, Output::Prediction, 1)?
        );
        for name in model.array_names() {
            assert_eq!(copy.array(name)?, model.array(name)?);
        }
    }
    Ok(())
}

#[test]
fn threads_share_a_model() -> Result<()> {
    fn shareable<T: Send + Sync>() {}
    shareable::<(
        Model,
        Dataset<'_>,
        Params<'_>,
        Matrix<'_>,
        Cancel,
        linclass::Search<'_>,
        linclass::Report,
        linclass::Error,
    )>();

    let data = bands(200, 3)?;
    let model = Model::fit(&data, &Params::new("svm")?)?;
    let expected = model.predict(&data, Output::Margins, 1);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(model.predict(&data, Output::Margins, 1), expected));
        }
    });
    Ok(())
}

#[test]
fn an_evaluation_counts_each_class() -> Result<()> {
    let model = Model::fit(&labelled(&[-1.0, 1.0], &[0, 1])?, &Params::new("ridge")?)?;
    // The model gives 0, 1, 1, 1, 1, and does not know the last label.
    let mut test = labelled(&[-1.0, 1.0, 1.0, 1.0, 1.0], &[0, 0, 1, 1, 7])?;
    test.set_weights(&[1.0, 3.0, 1.0, 1.0, 3.0])?;
    let evaluation = model.evaluate(&test, 1)?;
    let confusion = evaluation.confusion.unwrap();
    assert_eq!(
        confusion.values(),
        [1, 3, 0, 0, 2, 0, 0, 3, 0].map(f64::from)
    );
    let [first, _, last] = &evaluation.classes[..] else {
        panic!("{:?}", evaluation.classes)
    };
    assert_close(
        &[first.precision, first.recall, first.f1, first.support],
        &[1.0, 0.25, 0.4, 4.0],
    );
    assert!(last.name == "7" && last.precision.is_nan());

    let regression = Model::fit(&test, &Params::new("svr")?)?.evaluate(&test, 1)?;
    assert!(regression.classes.is_empty() && regression.confusion.is_none());
    Ok(())
}
