package linclass_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	lc "linclass"
)

func TestSVMOnTwoPoints(t *testing.T) {
	data := labelled(matrix(1, 1, 5), -3, 8)
	model := fit(data, "svm", lc.Options{"kernel": "linear", "C": 100})
	wantNear(t, 1e-6, scores(model, matrix(1, 1, 3, 7)), -1, 0, 2)
	wantNear(t, 1e-6, array(model, "dual_coef"), -0.125, 0.125)
	wantEqual(t, must(model.SparseArray("support_vectors")).Values, 1, 5)
	wantNear(t, 1e-6, []float64{must(model.EvaluateLosses(data, 1))["logistic_loss"]}, math.Log1p(1/math.E))
	info := must(model.Info())
	wantEqual(t, append(info.Classes, info.Kind, string(info.StopReason)), "-3", "8", "svm", "converged")
	wantEqual(t, info.ClassIntegers, -3, 8)
	wantEqual(t, []int{must(model.ClassIndex("8")), must(model.OutputWidth(lc.Scores)), info.Columns}, 1, 1, 1)
	wantError(t, errorOf(model.Array("none")), lc.ErrArgument)
	wantError(t, errorOf(model.Predict(data, lc.Winner, 1)), lc.ErrArgument)
}

func TestWeightsGiveTheOdds(t *testing.T) {
	data := labelled(matrix(1, 0, 0), 0, 1)
	check(data.SetWeights([]float64{1, 3}))
	model := fit(data, "logistic", lc.Options{"tol": 1e-12})
	wantNear(t, 1e-5, must(model.Predict(matrix(1, 0), lc.Probabilities, 1)).Values, 0.25, 0.75)
}

func TestOptions(t *testing.T) {
	for _, kind := range lc.Kinds() {
		if options := must(lc.KindOptions(kind.Name)); kind.Help == "" || options[0].Help == "" {
			t.Errorf("%s has no help", kind.Name)
		}
	}
	wantEqual(t, []string{must(lc.ReaderOptions())[0].Name}, "labels")
	wantError(t, errorOf(lc.KindOptions("forest")), lc.ErrOption)
	_, data := blobs(10)
	for _, options := range []lc.Options{{"c": 1}, {"C": -1}, {"C": nil}, {"C": []int{1}}} {
		wantError(t, errorOf(lc.Fit(background, data, lc.Params{Kind: "svm", Options: options})), lc.ErrOption)
	}
}

func TestWarmStartAndPrototypes(t *testing.T) {
	_, data := blobs(100)
	cold := fit(data, "logistic", nil)
	warm := must(lc.Fit(background, data, lc.Params{Kind: "logistic", WarmStart: cold}))
	if must(warm.Info()).Iterations >= must(cold.Info()).Iterations {
		t.Error("the warm start saved nothing")
	}
	start := labelled(matrix(2, 0, 0, 1, 1), 0, 1)
	options := lc.Options{"rule": "lvq1", "learning_rate": 1e-9}
	lvq := must(lc.Fit(background, data, lc.Params{Kind: "lvq", Options: options, Prototypes: start}))
	wantNear(t, 1e-4, array(lvq, "prototypes"), 0, 0, 1, 1)
}

func TestContinueKeepsTheOptions(t *testing.T) {
	options := lc.Options{"variant": "plain", "max_iter": 1, "shuffle": false, "fit_intercept": false}
	earlier := fit(labelled(matrix(2, 1, 0, 0, 1), 1, 0), "perceptron", options)
	later := must(earlier.Continue(background, labelled(matrix(2, 0, 3), 1), lc.Params{}))
	wantEqual(t, array(earlier, "weights"), 1, -1)
	wantEqual(t, array(later, "weights"), 1, 2)
}

func TestTagger(t *testing.T) {
	data := labelled(matrix(2, 1, 0, 0, 1, 0, 1, 1, 0), 0, 1, 1, 0)
	check(data.SetSequences([]int{2, 2}))
	model := fit(data, "tagger", lc.Options{"variant": "plain"})
	wantEqual(t, must(model.Tag(data, nil, 1, 1)).Classes, 0, 1, 1, 0)
	pinned := must(model.Tag(data, []int{1, 1, 0, 0}, 2, 1))
	wantEqual(t, pinned.Classes, 1, -1, 1, -1, 0, -1, 0, -1)
	wantEqual(t, []float64{pinned.Scores.At(1, 1)}, math.Inf(-1))
	wantError(t, errorOf(model.Tag(data, []int{0}, 1, 1)), lc.ErrArgument)
	wantError(t, errorOf(model.Tag(data, nil, math.MaxInt, 1)), lc.ErrArgument)
}

func TestCancelling(t *testing.T) {
	_, data := blobs(50)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	params := endless(func(lc.Progress) error { cancel(); return nil })
	for range 2 { // during the fit, and then before it
		wantError(t, errorOf(lc.Fit(ctx, data, params)), lc.ErrCancelled, context.Canceled)
	}
	enough := errors.New("enough")
	params.Progress = func(lc.Progress) error { return enough }
	wantError(t, errorOf(lc.Fit(background, data, params)), lc.ErrCancelled, enough)
}

func TestNoKindOutrunsAnEndedContext(t *testing.T) {
	data := labelled(matrix(1, 0, 1), 0, 1)
	check(data.SetSequences([]int{2}))
	ctx, cancel := context.WithCancel(background)
	cancel()
	for _, kind := range lc.Kinds() {
		wantError(t, errorOf(lc.Fit(ctx, data, lc.Params{Kind: kind.Name})), lc.ErrCancelled, context.Canceled)
	}
}

func TestAQuickFitEndsBeforeItsProgressInterval(t *testing.T) {
	_, data := blobs(20)
	params := lc.Params{Kind: "logistic", Progress: func(lc.Progress) error { return errors.New("called") }}
	wantError(t, errorOf(lc.Fit(background, data, params)), lc.ErrCancelled)
	params.ProgressInterval = time.Hour
	must(lc.Fit(background, data, params))
}

func TestCheckpoint(t *testing.T) {
	_, data := blobs(100)
	params := lc.Params{Kind: "logistic", Checkpoint: filepath.Join(t.TempDir(), "part.lcm")}
	params.Options = lc.Options{"time_limit": time.Nanosecond}
	stopped := must(lc.Fit(background, data, params))
	wantEqual(t, []lc.StopReason{must(stopped.Info()).StopReason}, lc.TimeLimit)
	wantEqual(t, array(must(lc.Load(params.Checkpoint)), "weights"), array(stopped, "weights")...)

	params.Options = lc.Options{"tol": 1e-12}
	resumed := must(lc.Fit(background, data, params))
	wantNear(t, 1e-4, array(resumed, "weights"), array(fit(data, "logistic", params.Options), "weights")...)
	check(os.WriteFile(params.Checkpoint, []byte("not a model"), 0o600))
	wantError(t, errorOf(lc.Fit(background, data, params)), lc.ErrFormat)
}

func TestEvaluationByClass(t *testing.T) {
	model := fit(labelled(matrix(1, -1, 1), 0, 1), "ridge", nil)
	// The model gives 0, 1, 1, 1, 1, and does not know the last label.
	test := labelled(matrix(1, -1, 1, 1, 1, 1), 0, 0, 1, 1, 7)
	check(test.SetWeights([]float64{1, 3, 1, 1, 3}))
	got := must(model.Evaluate(test, 1))
	wantEqual(t, got.Confusion.Values, 1, 3, 0, 0, 2, 0, 0, 3, 0)
	wantEqual(t, got.Classes[:2],
		lc.ClassMetrics{Name: "0", Precision: 1, Recall: 0.25, F1: 0.4, Support: 4},
		lc.ClassMetrics{Name: "1", Precision: 0.25, Recall: 1, F1: 0.4, Support: 2})
	if last := got.Classes[2]; last.Name != "7" || !math.IsNaN(last.Precision) {
		t.Errorf("got %v for a label that is never predicted", last)
	}
	got = must(fit(test, "svr", nil).Evaluate(test, 1))
	wantEqual(t, []int{len(got.Classes), got.Confusion.Rows}, 0, 0)
}
