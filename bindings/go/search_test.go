package linclass_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	lc "linclass"
)

func regression(x []float64, targets ...float64) *lc.Dataset {
	data := must(lc.NewDataset(matrix(1, x...)))
	check(data.SetTargets(targets, 1))
	return data
}

var throughZero = lc.Params{Kind: "ridge", Options: lc.Options{"task": "regress", "fit_intercept": false}}

// With y = x, the slope is s / (s + alpha), where s is the sum of the training rows' squares.
func TestSearchMatchesTheClosedForm(t *testing.T) {
	data := regression([]float64{1, 2, 3}, 1, 2, 3)
	model, report, err := lc.Tune(background, data, throughZero, lc.Search{
		Options: lc.Options{"metric": "mae"},
		Axes:    []lc.Axis{{Name: "alpha", Values: []any{5, 0.5}}},
		Folds:   []lc.Fold{{HeldOut: []int{2}}, {HeldOut: []int{0}, Training: []int{1}}},
	})
	check(err)
	best := report.Cells[report.Best]
	wantEqual[any](t, []any{report.Metric, best.Options["alpha"], best.StopReason, best.Time > 0}, "mae", "0.5", lc.Converged, true)
	wantNear(t, 1e-6, append(report.Cells[0].Scores, report.Cells[0].Mean), 1.5, 5.0/9, (1.5+5.0/9)/2)
	wantNear(t, 1e-6, array(model, "weights"), 14/14.5)
	wantNear(t, 1e-6, array(fit(data, "ridge", best.Options), "weights"), 14/14.5)
}

// Each group has its own slope, so a fold's error is known only if it holds one whole group.
func TestGroupsStayTogether(t *testing.T) {
	data := regression([]float64{1, 1, 1, 1}, 0, 3, 3, 0)
	check(data.SetGroups([]int{-4, 9, 9, -4}))
	search := lc.Search{Options: lc.Options{"folds": 2}, Cells: []lc.Options{{"alpha": 1}}}
	got := must(lc.CrossValidate(background, data, throughZero, search)).Cells[0].Scores
	slices.Sort(got)
	wantNear(t, 1e-6, got, 2, 3)
}

func TestSearchOutlivesACellAndRefusesMistakes(t *testing.T) {
	data := labelled(matrix(1, 0, 1, 2, 3, 4, 5, 6, 7), 0, 0, 0, 0, 0, 0, 1, 1)
	svm, two := lc.Params{Kind: "svm"}, lc.Options{"folds": 2}
	report := must(lc.CrossValidate(background, data, svm, lc.Search{Options: two, Cells: []lc.Options{{"nu": 0.9}, {"nu": 0.2}}}))
	if failed := report.Cells[0]; report.Best != 1 || failed.Failure == "" || failed.StopReason != "" || !math.IsNaN(failed.Mean) {
		t.Errorf("an infeasible nu gave %+v", report)
	}
	if usual := must(lc.CrossValidate(background, data, svm, lc.Search{Options: two})); len(usual.Cells) < 2 {
		t.Errorf("the usual grid is %+v", usual)
	}
	wantEqual(t, []string{must(lc.SearchOptions())[0].Name}, "folds")
	for _, c := range []struct {
		search lc.Search
		want   error
	}{
		{lc.Search{Options: lc.Options{"C": 1}}, lc.ErrOption},
		{lc.Search{Cells: []lc.Options{{"C": -1}}}, lc.ErrOption},
		{lc.Search{Axes: []lc.Axis{{Name: "C", Values: []any{nil}}}}, lc.ErrOption},
		{lc.Search{Axes: []lc.Axis{{Name: "C"}}}, lc.ErrArgument},
		{lc.Search{Folds: []lc.Fold{{HeldOut: []int{8}}}}, lc.ErrArgument},
		{lc.Search{Folds: []lc.Fold{{HeldOut: []int{0}, Training: []int{}}}}, lc.ErrArgument},
	} {
		wantError(t, errorOf(lc.CrossValidate(background, data, svm, c.search)), c.want)
	}
}

func TestSearchWithAKernel(t *testing.T) {
	x, data := blobs(60)
	search := lc.Search{Cells: []lc.Options{{"C": 0.5}}}
	params := lc.Params{Kind: "svm", Options: lc.Options{"tol": 1e-7}, Kernel: dot}
	want := scores(fit(data, "svm", lc.Options{"tol": 1e-7, "C": 0.5, "kernel": "linear"}), x)
	model, _, err := lc.Tune(background, data, params, search)
	check(err)
	runtime.GC()
	wantNear(t, 1e-3, scores(model, x), want...)
	params.Kernel = func(_, _ lc.Dense[float64], _ []float64) error { panic("kernel") }
	var recovered *lc.PanicError
	if _, err := lc.CrossValidate(background, data, params, lc.Search{}); !errors.As(err, &recovered) {
		t.Errorf("got %v, want the panic", err)
	}
}

func TestCancellingASearch(t *testing.T) {
	_, data := blobs(50)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	params := endless(func(lc.Progress) error { cancel(); return data.Close() })
	search := lc.Search{Options: lc.Options{"cell_time_limit": math.Inf(1)}}
	wantError(t, errorOf(lc.CrossValidate(ctx, data, params, search)), lc.ErrCancelled, context.Canceled)
}
