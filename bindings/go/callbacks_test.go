package linclass_test

import (
	"bytes"
	"errors"
	"testing"

	lc "linclass"
)

func wantPanic(t *testing.T, err error) {
	t.Helper()
	var recovered *lc.PanicError
	if !errors.As(err, &recovered) || recovered.Value != "boom" {
		t.Errorf("got %v, want the panic", err)
	}
}

func explode(_, _ lc.Dense[float64], _ []float64) error { panic("boom") }

func TestKernelMatchesTheBuiltInOne(t *testing.T) {
	x, data := blobs(60)
	want := scores(fit(data, "svm", lc.Options{"kernel": "linear", "tol": 1e-8}), x)
	model := must(lc.Fit(background, data, lc.Params{Kind: "svm", Kernel: dot, Options: lc.Options{"tol": 1e-8}}))
	wantNear(t, 1e-3, scores(model, x), want...)

	var saved bytes.Buffer
	must(model.WriteTo(&saved))
	loaded := must(lc.ReadModel(&saved))
	wantError(t, errorOf(loaded.PredictLabels(x, 1)), lc.ErrArgument)
	check(loaded.SetKernel(dot))
	wantNear(t, 1e-3, scores(loaded, x), want...)

	// Enough rows for the library's own threads to call back.
	many, _ := blobs(20000)
	wantNear(t, 1e-3, scores(loaded, many)[:len(want)], want...)
	check(loaded.SetKernel(explode))
	wantPanic(t, errorOf(loaded.PredictLabels(many, 2)))
}

func TestKernelOutlivesTheEarlierModel(t *testing.T) {
	x, data := blobs(20)
	earlier := must(lc.Fit(background, data, lc.Params{Kind: "perceptron", Kernel: dot}))
	later := must(earlier.Continue(background, data, lc.Params{}))
	want := scores(later, x)
	earlier.Close()
	wantEqual(t, scores(later, x), want...)
}

func TestPanicsInAFitBecomeErrors(t *testing.T) {
	_, data := blobs(20)
	wantPanic(t, errorOf(lc.Fit(background, data, lc.Params{Kind: "svm", Kernel: explode})))
	progress := func(lc.Progress) error { panic("boom") }
	wantPanic(t, errorOf(lc.Fit(background, data, lc.Params{Kind: "logistic", Progress: progress})))
}

func TestStructured(t *testing.T) {
	// The true output has phi = (2, 0), and its one rival (0, 1).
	structure := lc.Structure{
		Examples: 1,
		Features: 2,
		Decode:   func(_ int, w []float64) (bool, error) { return 2*w[0] <= w[1], nil },
		Describe: func(_ int, truth bool) ([]lc.Feature, error) {
			if truth {
				return []lc.Feature{{Index: 0, Value: 1}, {Index: 0, Value: 1}}, nil
			}
			return []lc.Feature{{Index: 1, Value: 1}}, nil
		},
	}
	model := must(lc.FitStructured(background, structure, lc.Params{Options: lc.Options{"variant": "plain"}}))
	wantEqual(t, array(model, "weights"), 2, -1)

	structure.Decode = func(int, []float64) (bool, error) { return true, nil }
	later := must(model.ContinueStructured(background, structure, lc.Params{}))
	wantEqual(t, array(later, "weights"), 4, -2)

	attempt := func() error { return errorOf(lc.FitStructured(background, structure, lc.Params{})) }
	structure.Features = 1
	wantError(t, attempt(), lc.ErrData)
	structure.Describe = func(int, bool) ([]lc.Feature, error) { panic("boom") }
	wantPanic(t, attempt())
	broken := errors.New("broken")
	structure.Decode = func(int, []float64) (bool, error) { return false, broken }
	wantError(t, attempt(), lc.ErrCallback, broken)
}
