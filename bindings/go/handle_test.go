package linclass_test

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"testing"

	lc "linclass"
)

func TestUseAfterClose(t *testing.T) {
	x, data := blobs(10)
	model := fit(data, "logistic", nil)
	for _, m := range []*lc.Model{model, model, nil, {}} {
		check(m.Close())
		wantError(t, errorOf(m.Info()), lc.ErrClosed)
		wantError(t, errorOf(m.PredictLabels(x, 1)), lc.ErrClosed)
		wantError(t, errorOf(m.WriteTo(io.Discard)), lc.ErrClosed)
		wantError(t, errorOf(m.Continue(background, data, lc.Params{})), lc.ErrClosed)
		wantError(t, m.SetKernel(dot), lc.ErrClosed)
	}
	wantError(t, errorOf(lc.Fit(background, data, lc.Params{Kind: "logistic", WarmStart: model})), lc.ErrClosed)
	model = fit(data, "logistic", nil)
	for _, d := range []*lc.Dataset{data, data, nil, {}} {
		check(d.Close())
		wantError(t, d.SetIntegerLabels(nil), lc.ErrClosed)
		wantError(t, errorOf(model.Evaluate(d, 1)), lc.ErrClosed)
		wantError(t, errorOf(lc.Fit(background, d, lc.Params{Kind: "svm"})), lc.ErrClosed)
	}
}

func TestADatasetOutlastsItsFit(t *testing.T) {
	x, data := blobs(50)
	want := scores(fit(data, "logistic", nil), x)
	var once sync.Once
	model := must(lc.Fit(background, data, lc.Params{Kind: "logistic", Progress: func(lc.Progress) error {
		once.Do(func() { wantError(t, data.SetIntegerLabels(make([]int, 50)), lc.ErrBusy) })
		return data.Close()
	}}))
	wantEqual(t, scores(model, x), want...)
}

func TestClosingDuringConcurrentPrediction(t *testing.T) {
	x, data := blobs(100)
	model := fit(data, "svm", nil)
	want := scores(model, x)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			defer model.Close()
			for range 50 {
				got, err := model.Predict(data, lc.Scores, lc.AllCPUs)
				if !errors.Is(err, lc.ErrClosed) {
					wantEqual(t, got.Values, want...)
				}
			}
		})
	}
	group.Wait()
}

// The runtime panics if it collects a Pinner that still pins something.
func TestAForgottenDatasetIsUnpinned(t *testing.T) {
	for range 5 {
		blobs(10)
		runtime.GC()
	}
}
