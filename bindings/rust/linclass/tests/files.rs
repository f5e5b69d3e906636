//! Tables, other programs' models, and checkpoints.

mod common;

use std::fs;
use std::time::Duration;

use common::{Folder, assert_close, assert_fails, bands, labelled};
use linclass::{
    Dataset, ErrorKind, Format, Matrix, Model, Output, Params, Reader, Result, StopReason,
};

#[test]
fn a_table_keeps_its_names() -> Result<()> {
    let folder = Folder::new(
        "table",
        "id,size,hue,y\n1,1,red,a\n2,2,red,\n3,8,blue,b\n4,9,blue,b\n",
    );
    let path = folder.0.join("data");
    let train = Dataset::read_with(&path, &Params::reader()?.set("ignore", "id")?)?;
    let names: Vec<_> = (0..).map_while(|index| train.column_name(index)).collect();
    assert_eq!(names, ["size", "hue=blue", "hue=red"]);
    assert_eq!((train.label(1), train.label(2)), (None, Some("b".into())));
    assert_fails(Dataset::concatenate([&train]), ErrorKind::Data);

    let model = Model::fit(&train, &Params::new("logistic")?)?;
    let columns: Vec<_> = model
        .table_columns()
        .map(|column| format!("{} {}", column.name, column.role))
        .collect();
    assert_eq!(
        columns,
        ["id ignored", "size number", "hue category", "y label"]
    );

    fs::write(&path, "hue,size\nblue,9\ngreen,-20\n").unwrap();
    let test = Dataset::read_for(&path, &model)?;
    assert_eq!(model.predict_labels(&test, 1)?, ["b", "a"]);
    assert!(test.notes().any(|note| note.starts_with("warning: ")));
    Ok(())
}

#[test]
fn an_imported_model_computes_its_formula() -> Result<()> {
    let folder = Folder::new(
        "import",
        "svm_type epsilon_svr\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 1\nrho -1\nSV\n2 1:3\n",
    );
    let path = folder.0.join("data");
    let rows = Matrix::dense(&[3.0, 0.0, 3.0, 1.0], 2, 2)?;
    let values = Model::import(&path, Some(2))?.predict(rows, Output::Prediction, 1)?;
    assert_close(values.values(), &[3.0, 1.0 + 2.0 / std::f64::consts::E]);
    let narrow = Model::import(&path, None)?;
    assert_eq!(
        (narrow.columns(), narrow.stop_reason()),
        (1, StopReason::Imported)
    );
    Ok(())
}

#[test]
fn an_export_comes_back_or_is_refused() -> Result<()> {
    let folder = Folder::new("export", "");
    let path = folder.0.join("data");
    let data = labelled(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], &[1, 1, 2, 2, 3, 3])?;
    for (kind, format, opening, differs) in [
        ("svm", Format::Libsvm, "svm_type", true),
        ("linear-svm", Format::Liblinear, "solver_type", false),
    ] {
        let model = Model::fit(&data, &Params::new(kind)?)?;
        assert_eq!(
            model
                .export(&path, format)?
                .is_some_and(|caveat| !caveat.is_empty()),
            differs
        );
        assert!(fs::read_to_string(&path).unwrap().starts_with(opening));
        assert_eq!(
            Model::import(&path, None)?.predict_labels(&data, 1)?,
            model.predict_labels(&data, 1)?
        );
    }
    let lvq = Model::fit(&data, &Params::new("lvq")?)?;
    assert_fails(lvq.export(&path, Format::Libsvm), ErrorKind::Argument);
    Ok(())
}

#[test]
fn a_checkpoint_is_written_and_read() -> Result<()> {
    let (folder, data) = (Folder::new("checkpoint", "not a model"), bands(100, 2)?);
    let tight = || Params::new("logistic")?.set("tol", 1e-12);
    let saving = |name| tight()?.checkpoint(folder.0.join(name), Duration::ZERO);
    let stopped = Model::fit(
        &data,
        &saving("part")?.set("time_limit", Duration::from_nanos(1))?,
    )?;
    assert_eq!(stopped.stop_reason(), StopReason::TimeLimit);
    assert_eq!(
        Model::load(folder.0.join("part"))?.array("weights")?,
        stopped.array("weights")?
    );
    assert_close(
        Model::fit(&data, &saving("part")?)?
            .array("weights")?
            .values(),
        Model::fit(&data, &tight()?)?.array("weights")?.values(),
    );
    assert_fails(Model::fit(&data, &saving("data")?), ErrorKind::Format);
    Ok(())
}

#[test]
fn a_reader_gives_batches_or_feeds_a_fit() -> Result<()> {
    let folder = Folder::new("reader", "1 1:1\n0 2:1\n1 3:1\n");
    let path = folder.0.join("data");
    let (mut reader, mut batches) = (Reader::open(&path)?, Vec::new());
    while let Some(batch) = reader.next_batch(2, 0)? {
        batches.push(batch);
    }
    assert_eq!((batches[0].rows(), reader.rows()), (2, 3));
    drop(reader);
    assert_eq!(Dataset::concatenate(&batches)?.to_csr()?.indices, [0, 1, 2]);

    // The rows are orthogonal, so each is a mistake once, in any order.
    let params = Params::new("perceptron")?
        .set("variant", "plain")?
        .set("fit_intercept", false)?;
    let first = Model::fit_stream(&mut Reader::open(&path)?, &params, None)?;
    fs::write(&path, "0 1:3\n").unwrap();
    let later = Model::fit_stream(&mut Reader::open(&path)?, &params, Some(&first))?;
    assert_eq!(later.array("weights")?.values(), [-2.0, -1.0, 1.0]);

    fs::write(&path, "size,y\n1,a\n2,b\n").unwrap();
    let mut table = Reader::open(&path)?;
    table.next_batch(0, 0)?;
    assert!(table.notes().eq(Dataset::read(&path)?.notes()));
    assert_fails(Reader::open(folder.0.join("none")), ErrorKind::Io);
    Ok(())
}
