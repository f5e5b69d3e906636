"""Tables, and the models of LIBSVM and LIBLINEAR."""

import os
import pickle
import subprocess

import linclass
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, linear_model
from sklearn.model_selection import GroupKFold, cross_val_score

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def run(program, line, folder):
    program = os.environ["LINCLASS"] if program == "linclass" else program
    options = {"cwd": folder, "check": True, "capture_output": True, "text": True}
    return subprocess.run([program, *line.split()], **options).stdout


def test_the_commands_model_predicts_from_a_path_a_table_or_a_frame(csv, tmp_path):
    run("linclass", f"train {csv.name} -m svm -o model --categories zone", tmp_path)
    wanted = np.array(
        run("linclass", f"predict model {csv.name} --scores", tmp_path).split(), float
    )
    model = pickle.loads(pickle.dumps(linclass.load(tmp_path / "model")))
    frame = pd.read_csv(csv)
    shuffled = frame[["spend", "zone", "plan", "age"]]
    for rows in (csv, str(csv), linclass.read_table(csv, model=model), frame, shuffled):
        np.testing.assert_array_equal(model.decision_function(rows), wanted)
    np.testing.assert_allclose(model.decision_function(shuffled[5:6]), wanted[5], atol=1e-5)
    assert model.score(csv) == model.score(frame) == model.score(shuffled, frame["churn"]) > 0.9
    for source in (csv, frame):
        table = linclass.read_table(source, categories=["zone"])
        np.testing.assert_array_equal(linclass.SVC().fit(table).decision_function(table), wanted)


@pytest.mark.filterwarnings("ignore:no label in 1 row")
def test_a_table_is_encoded_as_pandas_would(frame, csv):
    table = linclass.read_table(csv, label="zone", ignore=["id", "churn"])
    rows = pd.get_dummies(frame[["age", "plan", "spend"]], prefix_sep="=", dtype=float)
    known = frame["zone"].notna()
    rows = rows[known].fillna(rows[known].mean())[table.columns]
    theirs = linear_model.Ridge().fit(rows, frame["zone"][known].astype(float))
    ours = linclass.Ridge(scale="none").fit(table)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    assert ours.score(csv) == pytest.approx(theirs.score(rows, frame["zone"][known]), abs=1e-6)
    assert linclass.RidgeClassifier().fit(table).classes_.tolist() == [0, 1, 2]


def test_the_readers_notes_reach_the_user(frame, csv, capsys):
    model = linclass.LogisticRegression().fit(csv)
    table = linclass.read_table(csv, verbose=False)
    assert capsys.readouterr().err.splitlines() == [f"linclass: {note}" for note in table.notes]
    assert any("identifiers" in note for note in table.notes)
    with pytest.warns(linclass.DataWarning, match=r"new\\x1b") as caught:
        model.predict(frame.assign(plan="new\x1b[2J"))
    assert caught[0].filename == __file__


def test_rows_that_would_be_misread_are_refused(frame, csv):
    table = linclass.read_table(csv)
    model = linclass.SVC().fit(table)
    with pytest.raises(ValueError, match="model=model"):
        model.predict(linclass.read_table(frame[:100]))
    with pytest.raises(ValueError, match=r"^the data frame.*age"):
        model.predict(frame.drop(columns="age"))
    with_empty_row = pd.concat([frame, pd.DataFrame("", [0], frame.columns)])
    with pytest.warns(linclass.DataWarning):
        assert len(model.predict(with_empty_row)) == len(with_empty_row)
    with pytest.raises(ValueError, match="blank text"):
        linclass.read_table(with_empty_row)
    with pytest.raises(ValueError, match="read_table"):
        model.fit(frame, frame["churn"])
    with pytest.raises(ValueError, match="y cannot be given"):
        model.fit(csv, frame["churn"])
    with pytest.raises(ValueError, match="sample_weight cannot be given"):
        model.fit(table, sample_weight=np.ones(200))
    with pytest.raises(ValueError, match="by its number"):
        linclass.read_table(csv, ignore=["a,b"])
    with pytest.warns(linclass.DataWarning):
        assert len(model.predict(pd.DataFrame(np.nan, [0, 1], frame.columns))) == 2


def test_a_table_is_searched_as_the_command_tunes_it(frame, csv, tmp_path):
    run("linclass", f"tune {csv.name} -m svm -o model --groups id --folds 3", tmp_path)
    search = linclass.SearchCV(linclass.SVC(), cv=3).fit(linclass.read_table(csv, groups="id"))
    wanted = linclass.load(tmp_path / "model")
    assert search.best_params_ == {"C": wanted.C, "gamma": wanted.gamma}
    assert search.score(csv) == wanted.score(csv)

    numbers, groups = frame.dropna()[["age", "spend"]], np.arange(len(frame.dropna())) // 9
    search = linclass.SearchCV(linclass.Ridge(), {}, cv=GroupKFold(3))
    search.fit(linclass.read_table(numbers), groups=groups)
    ridge, x, y = linclass.Ridge(scale="standard"), numbers[["age"]], numbers["spend"]
    scores = cross_val_score(ridge, x, y, groups=groups, cv=GroupKFold(3))
    assert search.best_score_ == pytest.approx(scores.mean())


def test_a_tagger_reads_its_own_files(tmp_path):
    path = tmp_path / "words"
    path.write_text("the D\ncan N\nrusts V\n\nwe P\ncan M\ngo V\n\n" * 10)
    search = linclass.SearchCV(linclass.Tagger(), scoring="sequence_accuracy").fit(path)
    assert search.best_score_ == search.best_estimator_.score(path) == 1
    assert "".join(search.predict(path)) == "DNVPMV" * 10


@pytest.mark.parametrize(
    ("form", "train", "predict", "kind"),
    [
        ("libsvm", "svm-train -b 1", "svm-predict", linclass.SVC),
        (
            "liblinear",
            "liblinear-train -s 0 -B 1",
            "liblinear-predict",
            linclass.LogisticRegression,
        ),
    ],
)
def test_models_go_to_and_from_their_programs(form, train, predict, kind, tmp_path):
    x, y = datasets.load_iris(return_X_y=True)
    datasets.dump_svmlight_file(x, y, str(tmp_path / "rows"), zero_based=False)
    run(*f"{train} rows theirs".split(maxsplit=1), tmp_path)
    run(predict, "-b 1 rows theirs out", tmp_path)
    imported = linclass.import_model(tmp_path / "theirs")
    assert type(imported) is kind
    wanted = np.loadtxt(tmp_path / "out", skiprows=1)[:, 1:]
    np.testing.assert_allclose(imported.predict_proba(x), wanted, atol=1e-5)

    ours = kind().fit(x, y)
    with pytest.warns(UserWarning, match="votes|probabilities"):
        ours.export(tmp_path / "ours", form)
    run(predict, "rows ours out", tmp_path)
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "out"), ours.predict(x))
    with pytest.raises(ValueError, match=r"LVQ|lvq|prototypes"):
        linclass.LVQ().fit(x, y).export(tmp_path / "lvq", form)
