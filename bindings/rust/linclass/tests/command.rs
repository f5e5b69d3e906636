//! Models pass between the binding and the command that the variable `LINCLASS` names, or else
//! the `linclass` on the path.

mod common;

use std::fs;

use common::Folder;
use linclass::{Dataset, Model, Params, Result, Value};

#[test]
fn an_svm_predicts_the_same_in_both() -> Result<()> {
    let rows = (0..150).map(|i| {
        let (class, x) = (i % 3, f64::from(i));
        format!(
            "{class} 1:{} 3:{}\n",
            f64::from(class) + x.sin(),
            (x * x).cos()
        )
    });
    let folder = Folder::new("svm", &rows.collect::<String>());
    let data = Dataset::read(folder.0.join("data"))?;

    let ours = Model::fit(
        &data,
        &Params::new("svm")?.set("C", 10)?.set("scale", "standard")?,
    )?;
    ours.save(folder.0.join("ours.lcm"))?;
    let labels = ours.predict_labels(&data, 0)?;
    assert_eq!(labels, folder.run("predict ours.lcm data"));

    folder.run("train data -m svm -C 10 --scale standard -o theirs.lcm");
    let theirs = Model::load(folder.0.join("theirs.lcm"))?;
    assert_eq!(theirs.predict_labels(&data, 0)?, labels);
    assert_eq!(theirs.array("dual_coef")?, ours.array("dual_coef")?);
    assert_eq!(theirs.index_base(), 1);
    Ok(())
}

/// As a user would write it: a number, a boolean or a word.
fn value_of(text: &str) -> Value<'_> {
    (text.parse::<i64>().map(Value::from))
        .or(text.parse::<f64>().map(Value::from))
        .or(text.parse::<bool>().map(Value::from))
        .unwrap_or(text.into())
}

#[test]
fn each_option_gives_the_same_bytes_in_both() -> Result<()> {
    let folder = Folder::new("options", include_str!("../../../../tests/option_rows.svm"));
    let data = Dataset::read(folder.0.join("data"))?;
    let cases = include_str!("../../../../tests/option_cases.txt");
    for line in cases.lines().filter(|line| !line.starts_with('#')) {
        let (kinds, settings) = line.split_once(' ').unwrap();
        for kind in kinds.split(',') {
            let mut params = Params::new(kind)?;
            for (name, text) in settings.split(' ').filter_map(|each| each.split_once('=')) {
                params = params.set(name, value_of(text))?;
            }
            let flags = settings.replace(' ', " --");
            folder.run(&format!("train data -m {kind} -o model --{flags}"));
            let theirs = fs::read(folder.0.join("model")).unwrap();
            let ours = Model::fit(&data, &params)?.to_bytes()?;
            assert!(ours == theirs, "{kind} {settings}");
        }
    }
    Ok(())
}

#[test]
fn a_tagger_reads_as_it_was_trained() -> Result<()> {
    let folder = Folder::new(
        "tagger",
        &"the D\ndog N\nruns V\n\ndogs N\nrun V\n\n".repeat(3),
    );
    folder.run("train data -m tagger -o tagger.lcm");
    let model = Model::load(folder.0.join("tagger.lcm"))?;
    let data = Dataset::read_for(folder.0.join("data"), &model)?;
    assert_eq!(
        model.predict_labels(&data, 1)?,
        folder.run("predict tagger.lcm data")
    );
    assert!(model.column_name(0).is_some());
    Ok(())
}
