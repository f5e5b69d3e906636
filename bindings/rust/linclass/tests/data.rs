//! Every form of rows reaches the library intact, and no wrong size does.

mod common;

use common::{assert_close, assert_fails, bands};
use linclass::ErrorKind::{Argument, Data, Format, Io, Memory};
use linclass::Order::{ColumnMajor, RowMajor};
use linclass::{Dataset, ErrorKind, Matrix, Model, Output, Params, Result};

const PAD: f64 = f64::NAN;

fn densify(data: &Dataset<'_>) -> Result<Vec<f64>> {
    let (csr, mut dense) = (data.to_csr()?, vec![0.0; data.rows() * data.columns()]);
    for (row, span) in csr.starts.windows(2).enumerate() {
        for at in span[0] as usize..span[1] as usize {
            dense[row * data.columns() + csr.indices[at] as usize] = csr.values[at];
        }
    }
    Ok(dense)
}

#[test]
fn all_layouts_mean_the_same_rows() -> Result<()> {
    let rows = [1.0, 2.0, 0.0, 3.0, 4.0, 0.0];
    let model = Model::fit(&bands(40, 2)?, &Params::new("logistic")?)?;
    let (w, b) = (
        model.array("weights")?.into_values(),
        model.array("intercepts")?.values()[0],
    );
    let margins: Vec<_> = rows
        .chunks(2)
        .map(|x| w[0] * x[0] + w[1] * x[1] + b)
        .collect();
    for matrix in [
        Matrix::dense(&rows, 3, 2)?,
        Matrix::dense(&rows.map(|value| value as f32), 3, 2)?,
        Matrix::strided(&[1.0, 2.0, PAD, 0.0, 3.0, PAD, 4.0, 0.0], RowMajor, 3, 2, 3)?,
        Matrix::strided(&[1.0, 0.0, 4.0, PAD, 2.0, 3.0, 0.0], ColumnMajor, 3, 2, 4)?,
        Matrix::csr(&[2.0, 1.0, 3.0, 4.0], &[1_i32, 0, 1, 0], &[0, 2, 3, 4], 2)?,
        Matrix::csr(
            &[1.0_f32, 2.0, 3.0, 4.0],
            &[0_i64, 1, 1, 0],
            &[0, 2, 3, 4],
            2,
        )?,
        Matrix::csr(
            &[PAD, 1.0, 2.0, 3.0, 4.0],
            &[9_usize, 0, 1, 1, 0],
            &[1, 3, 4, 5],
            2,
        )?,
    ] {
        assert_close(
            model.predict(matrix, Output::Margins, 1)?.values(),
            &margins,
        );
        for data in [Dataset::borrow(matrix)?, Dataset::copy(matrix)?] {
            assert_eq!(densify(&data)?, rows);
            assert_close(model.predict(&data, Output::Margins, 0)?.values(), &margins);
        }
    }
    Ok(())
}

#[test]
fn shapes_beyond_the_slices_are_refused() {
    let x = [1.0; 4];
    let half = usize::MAX / 2 + 1;
    for matrix in [
        Matrix::dense(&x, 3, 2),
        Matrix::dense(&x, 1, 2),
        Matrix::dense(&x, half + 2, 2),
        Matrix::strided(&x, RowMajor, 2, 2, 3),
        Matrix::strided(&x, RowMajor, 9, 2, 0),
        Matrix::strided(&x, RowMajor, 3, 2, half),
        Matrix::strided(&x, ColumnMajor, 3, 2, 2),
        Matrix::csr(&x, &[0, 1, 2], &[0, 3], 9),
        Matrix::csr(&x, &[0, 1, 2, 3], &[], 9),
        Matrix::csr(&x, &[0, 1, 2, 3], &[0, 5], 9),
        Matrix::csr(&x, &[0, 1, 2, 3], &[0, 8, 4], 9),
        Matrix::csr(&x, &[0, 1, 2, 3], &[-1, 4], 9),
    ] {
        assert_fails(matrix, Argument);
    }
}

#[test]
fn bad_entries_are_refused() -> Result<()> {
    let model = Model::fit(&bands(40, 2)?, &Params::new("logistic")?)?;
    for matrix in [
        Matrix::dense(&[1.0, f64::NAN], 1, 2)?,
        Matrix::csr(&[1.0], &[2], &[0, 1], 2)?,
        Matrix::csr(&[1.0], &[u32::MAX], &[0, 1], 2)?,
        Matrix::csr(&[1.0, 1.0], &[1, 1], &[0, 2], 2)?,
        Matrix::csr(&[1.0, 1.0], &[0, 1], &[0, 2, 1], 2)?,
    ] {
        assert_fails(Dataset::borrow(matrix), Data);
        assert_fails(model.predict(matrix, Output::Scores, 1), Data);
    }
    Ok(())
}

#[test]
fn wrong_counts_are_refused() -> Result<()> {
    let mut data = bands(4, 2)?;
    assert_fails(data.set_integer_labels(&[1, 2]), Argument);
    assert_fails(data.set_string_labels(&["a"]), Argument);
    assert_fails(data.set_string_labels(&["a", "b", "c", "d\0"]), Argument);
    assert_fails(data.set_weights(&[]), Argument);
    assert_fails(data.set_targets(&[1.0; 4], 2), Argument);
    assert_fails(data.set_targets(&[], 0), Argument);
    assert_fails(data.set_sequences(&[usize::MAX, 5]), Argument);

    let model = Model::fit(&bands(40, 2)?, &Params::new("logistic")?)?;
    assert_fails(
        model.predict_into(&data, Output::Scores, 1, &mut [0.0; 3]),
        Argument,
    );
    assert_fails(model.predict(&data, Output::Winner, 1), Argument);
    assert_fails(
        model.predict(Matrix::dense(&[1.0], 1, 1)?, Output::Scores, 1),
        Data,
    );
    let endless = Matrix::dense::<f64>(&[], usize::MAX, 0)?;
    assert_fails(model.predict(endless, Output::Probabilities, 1), Memory);
    assert_fails(Dataset::borrow(endless), Argument);
    let none = Matrix::dense::<f64>(&[], 0, 2)?;
    assert_eq!(model.predict(none, Output::Scores, 1)?.rows(), 0);
    Ok(())
}

#[test]
fn labels_and_targets_read_back() -> Result<()> {
    let mut data = Dataset::borrow(Matrix::dense(&[1.0, 2.0], 2, 1)?)?;
    assert_eq!(data.label(0), None);
    assert_fails(data.targets(), Data);
    data.set_string_labels(&["é", "a"])?;
    assert_eq!((data.label(0).as_deref(), data.label(2)), (Some("é"), None));
    data.set_integer_labels(&[7, -1])?;
    assert_eq!(data.targets()?.values(), [7.0, -1.0]);
    data.set_targets(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3)?;
    assert_eq!(data.targets()?.row(1), [4.0, 5.0, 6.0]);
    Ok(())
}

#[test]
fn failures_have_their_kind() -> Result<()> {
    assert_fails(Dataset::read("no such file"), Io);
    assert_fails(Model::load("no such file"), Io);
    assert_fails(Model::from_bytes(&[]), Format);
    assert_fails(Params::new("svn"), ErrorKind::Option);
    assert_fails(Params::new("svm")?.set("gama", 1), ErrorKind::Option);
    assert_fails(
        Model::fit(&bands(9, 2)?, &Params::reader()?),
        ErrorKind::Option,
    );
    assert_fails(
        Dataset::read_with("no such file", &Params::new("svm")?),
        Argument,
    );
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn array_views_are_borrowed_or_refused() -> Result<()> {
    use ndarray::{Array2, s};

    let x = Array2::from_shape_fn((4, 5), |(i, j)| (5 * i + j) as f64);
    for view in [
        x.view(),
        x.t(),
        x.slice(s![..;2, 1..4]),
        x.slice(s![1..3, 2..]).reversed_axes(),
        x.slice(s![.., 2..3]),
        x.slice(s![1..2, ..;2]),
        x.slice(s![..0, ..]),
    ] {
        let expected: Vec<_> = view.iter().copied().collect();
        assert_eq!(densify(&Dataset::borrow(view.try_into()?)?)?, expected);
    }
    let row = x.row(0);
    for view in [
        x.slice(s![..;-1, ..]),
        x.slice(s![.., ..;2]),
        row.broadcast((3, 5)).unwrap(),
    ] {
        assert_fails(Matrix::try_from(view), Argument);
    }
    Ok(())
}
