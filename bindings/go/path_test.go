package linclass_test

import (
	"context"
	"slices"
	"testing"

	lc "linclass"
)

var lassoParams = lc.Params{Kind: "elastic-net", Options: lc.Options{"l1_ratio": 1}}

func TestLassoPathFollowsTheOrderOfItsValues(t *testing.T) {
	var weights []float64
	for _, model := range must(lc.FitPath(background, makeOrthogonalDataset(), lassoParams, []float64{1, 4, 2.5})) {
		weights = append(weights, array(model, "weights")...)
	}
	wantNear(t, 1e-4, weights, 2, -1, 0, 0, 0.5, 0)
}

func TestDefaultPathDescendsFromTheLargestUsefulAlpha(t *testing.T) {
	values := must(lc.DefaultPathValues(background, makeOrthogonalDataset(), lassoParams, 5))
	wantNear(t, 1e-4, values[:1], 3)
	if slices.Reverse(values); len(values) != 5 || !slices.IsSorted(values) {
		t.Errorf("the reversed values are %v; expected 5 in increasing order", values)
	}
}

func TestPathModelsKeepTheKernel(t *testing.T) {
	x, data := blobs(40)
	params, values := lc.Params{Kind: "svm", Options: lc.Options{"tol": 1e-8}, Kernel: dot}, []float64{2, 0.1}
	for i, model := range must(lc.FitPath(background, data, params, values)) {
		expected := fit(data, "svm", lc.Options{"kernel": "linear", "C": values[i], "tol": 1e-8})
		wantNear(t, 1e-4, scores(model, x), scores(expected, x)...)
	}
}

func TestPathReportsInvalidArgumentsAndCancellation(t *testing.T) {
	_, data := blobs(40)
	params := lc.Params{Kind: "logistic"}
	wantError(t, errorOf(lc.FitPath(background, data, params, nil)), lc.ErrArgument)
	wantError(t, errorOf(lc.FitPath(background, data, params, []float64{1, -1})), lc.ErrOption)
	wantError(t, errorOf(lc.FitPath(background, nil, params, []float64{1})), lc.ErrClosed)
	wantError(t, errorOf(lc.DefaultPathValues(background, data, params, -1)), lc.ErrArgument)
	ctx, cancel := context.WithCancel(background)
	cancel()
	wantError(t, errorOf(lc.FitPath(ctx, data, endless(nil), []float64{1})), lc.ErrCancelled, context.Canceled)
}
