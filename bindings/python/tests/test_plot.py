"""The pictures, read back from their Axes, and the report."""

import base64
import re
import runpy
import subprocess
import sys
from html import escape
from pathlib import Path
from xml.etree import ElementTree

import linclass
import numpy as np
import pandas as pd
import pytest
from linclass import plot
from linclass.__main__ import main
from matplotlib.figure import Figure
from sklearn import datasets, metrics
from sklearn.model_selection import GridSearchCV

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = datasets.load_iris(return_X_y=True, as_frame=True)


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(artists):
    return [artist.get_text() for artist in artists]


@pytest.mark.parametrize("kind", [linclass.SearchCV, GridSearchCV])
def test_the_surface_has_the_best_score_over_other_parameters(kind, ax):
    grid = {"C": [10, 0.1, 1], "gamma": [0.01, 0.1, 1, 10], "scale": ["none", "standard"]}
    search = kind(linclass.SVC(), grid).fit(X, Y)
    assert plot.search_surface(search, ax=ax) is ax
    results = pd.DataFrame(search.cv_results_)
    wanted = results.pivot_table("mean_test_score", "param_C", "param_gamma", "max")
    np.testing.assert_allclose(ax.collections[0].get_array(), wanted)
    assert texts(ax.get_yticklabels()) == ["0.1", "1", "10"]
    line = plot.search_surface(search, ["C"], ax=Figure().subplots()).lines[0]
    np.testing.assert_allclose(line.get_ydata(), wanted.max(axis=1))


def test_weights_are_those_on_the_scaled_columns(ax):
    plot.weights(linclass.Ridge(scale="standard").fit(X, Y), top=3, ax=ax)
    wanted = pd.Series(linclass.Ridge().fit(X / X.std(ddof=0), Y).coef_, X.columns)
    wanted = wanted.sort_values(key=abs, ascending=False)[:3]
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], wanted, atol=1e-5)
    assert texts(ax.get_yticklabels()) == list(wanted.index)


def test_regions_have_the_colours_of_their_rows_and_the_support_vectors(ax):
    x, y = datasets.make_blobs(90, centers=[[0, 0], [9, 1], [2, 20]], random_state=0)
    model = linclass.SVC(C=10).fit(x, y)
    plot.decision_regions(model, x, y, columns=(1, 0), ax=ax)
    rings, dots = ax.collections
    assert sorted(rings.get_offsets().tolist()) == sorted(model.support_vectors_[:, ::-1].tolist())
    tints, (left, right, bottom, top) = ax.images[0].get_array(), ax.images[0].get_extent()
    places = (dots.get_offsets() - [left, bottom]) / [right - left, top - bottom] * len(tints)
    across, up = np.asarray(places, int).T
    np.testing.assert_allclose(tints[up, across], 0.8 + 0.2 * dots.get_facecolors())


def test_lvq_is_shown_as_its_attributes_have_it():
    lvq = linclass.LVQ(rule="gmlvq", prototypes_per_class=2).fit(X, Y)
    first, second, third = Figure().subplots(3)
    bars = plot.relevances(lvq, ax=first).patches
    np.testing.assert_allclose([bar.get_width() for bar in bars], np.sort(lvq.relevances_)[::-1])
    names = texts(plot.prototypes(lvq, ax=second).get_yticklabels())
    wanted = pd.DataFrame(lvq.prototypes_, columns=X.columns)[names]
    np.testing.assert_allclose(second.collections[0].get_array().T, wanted - wanted.mean())
    dots = plot.projection(lvq, X, Y, ax=third).collections[1].get_offsets()
    assert sorted(dots.tolist()) == sorted(lvq.projection(X)[:, :2].tolist())


@pytest.mark.filterwarnings("ignore:no label in 10 rows")
def test_answers_are_shown_as_scikit_learn_measures_them(frame, csv):
    model = linclass.LogisticRegression().fit(csv)
    frame.loc[:9, "churn"] = None
    known, (first, second, third) = frame[10:], Figure().subplots(3)
    counts = metrics.confusion_matrix(known["churn"], model.predict(known))
    assert texts(plot.confusion(model, frame, ax=first).texts) == list(map(str, counts.flat))
    area = metrics.roc_auc_score(known["churn"], model.decision_function(known))
    assert metrics.auc(*plot.roc(model, frame, ax=second).lines[1].get_data()) == pytest.approx(
        area
    )
    claimed, found = plot.reliability(model, frame, ax=third).lines[1].get_data()
    assert found.mean() == pytest.approx(np.mean(known["churn"] == "yes"), abs=0.01)
    assert claimed.mean() == pytest.approx(model.predict_proba(known)[:, 1].mean(), abs=0.01)


def test_residuals_are_the_targets_less_the_predictions(ax):
    dots = plot.residuals(linclass.Ridge().fit(X, Y), X, Y, ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(np.sort(dots.sum(axis=1)), Y, atol=1e-12)


@pytest.mark.parametrize("draw", [plot.reliability, plot.projection, plot.residuals])
def test_a_picture_that_the_model_lacks_is_refused(draw, ax):
    with pytest.raises(ValueError, match=draw.__name__.replace("reliability", "probabilities")):
        draw(linclass.SVC().fit(X, Y), X, Y, ax=ax)


def report(model, data, folder, *options):
    """The page, and the text in each of its pictures."""
    model.save(folder / "model")
    assert (
        main(["report", *map(str, (folder / "model", data, "-o", folder / "page", *options))]) == 0
    )
    page = (folder / "page").read_text(encoding="utf-8")
    images = re.findall(r'<img alt="(.*?)" src="data:image/svg\+xml;base64,(.*?)">', page)
    trees = {title: ElementTree.fromstring(base64.b64decode(data)) for title, data in images}
    return page, {
        title: [t.text for t in tree.findall(".//{*}text")] for title, tree in trees.items()
    }


@pytest.mark.parametrize(
    ("model", "titles"),
    [
        (linclass.SVC(probability=True), "Confusion, ROC, Reliability, Decision regions"),
        (
            linclass.LVQ(rule="gmlvq"),
            "Confusion, ROC, Prototypes, Relevances, Projection, Decision regions",
        ),
        (linclass.Ridge(), "Residuals, Weights"),
        (linclass.OneClassSVM(), "Decision regions"),
    ],
)
def test_the_report_has_the_pictures_that_suit_the_model(model, titles, tmp_path):
    np.save(tmp_path / "x.npy", X.to_numpy())
    np.save(tmp_path / "y.npy", Y.to_numpy())
    page, pictures = report(
        model.fit(X, Y), tmp_path / "x.npy", tmp_path, "--labels", tmp_path / "y.npy"
    )
    assert ", ".join(pictures) == titles
    assert not hasattr(model, "score") or f"<dd>{model.score(X, Y):.4f}</dd>" in page


def test_the_report_takes_a_tagger_and_rows_without_labels(frame, csv, tmp_path):
    (tmp_path / "words").write_text("the D\ncan N\n\nwe P\ncan M\n\n" * 5)
    page, pictures = report(linclass.Tagger().fit(tmp_path / "words"), tmp_path / "words", tmp_path)
    assert "sequence accuracy" in page
    assert list(pictures) == ["Confusion", "Weights"]
    model = linclass.SVC().fit(csv)
    frame.drop(columns="churn").to_csv(csv, index=False)
    assert f"<bdi>{np.sum(model.predict(csv) == 'yes')}</bdi>" in report(model, csv, tmp_path)[0]


@pytest.mark.filterwarnings("error")
def test_names_stay_text(tmp_path, capsys):
    plain = ["<script>&amp;", r"$\frac{$ and \$", "_日本語 عربي", "--> ]]>"]
    names = [*plain, "a\x1b\u202e\nb", "long" * 2000]
    x, y = datasets.make_blobs(120, 6, centers=6, random_state=0)
    pd.DataFrame(x, columns=names).assign(y=np.array(names)[y]).to_csv(
        tmp_path / "<i>", index=False
    )
    model = linclass.LogisticRegression().fit(tmp_path / "<i>")
    page, pictures = report(model, tmp_path / "<i>", tmp_path)
    for name in [*plain, r"a\x1b\u202e\nb"]:
        assert escape(name) in page
        assert pictures["Weights"].count(name) == pictures["Confusion"].count(name) == 2
        assert name in pictures["Decision regions"]
    assert not re.search("<script|<i>|://|[\x1b\u202e]|(long){30}", page)
    assert not re.search("[\x1b\u202e]|warning", capsys.readouterr().err)


def test_many_classes_and_columns_are_cut_to_what_can_be_read(ax):
    x, y = datasets.make_blobs(900, 500, centers=300, random_state=0)
    model = linclass.RidgeClassifier().fit(x, y)
    plot.weights(model, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("12 of 300 classes", "20 of 500 columns")
    y[y == 250] = 7
    assert "7" in texts(plot.confusion(model, x, y, ax=Figure().subplots()).get_yticklabels())


def test_the_report_says_what_is_wrong(csv, tmp_path, capsys):
    linclass.SVC().fit(csv).save(tmp_path / "model")
    line = ["report", str(tmp_path / "model"), str(csv), "-o"]
    assert main([*line, str(csv)]) == 1
    assert "overwrite" in capsys.readouterr().err
    hidden = "import sys, runpy; sys.modules['matplotlib'] = None; "
    hidden += "runpy.run_module('linclass', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", hidden, *line, tmp_path / "page"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr == "linclass: pictures need matplotlib: pip install 'linclass[plot]'\n"


def test_the_example_runs(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "pictures.py"))
    assert "accuracy 0.9" in capsys.readouterr().out
    assert (tmp_path / "pictures.png").exists()
