package linclass_test

import (
	"context"
	"testing"

	lc "linclass"
)

func TestAnEndedContextCancelsEachKindOfPrediction(t *testing.T) {
	x, data := blobs(40)
	model, tagger := fit(data, "svm", nil), fitTagger(data)
	ctx, cancel := context.WithCancel(t.Context())
	expected := must(model.PredictLabels(x, 1))
	wantEqual(t, must(model.PredictLabelsContext(ctx, x, 1)), expected...)
	cancel()
	for _, err := range []error{
		errorOf(model.PredictContext(ctx, x, lc.Scores, 1)),
		model.PredictIntoContext(ctx, make([]float64, len(expected)), x, lc.Prediction, 1),
		errorOf(model.PredictLabelsContext(ctx, x, 1)),
		errorOf(model.EvaluateContext(ctx, data, 1)),
		errorOf(model.EvaluateLossesContext(ctx, data, 1)),
		errorOf(tagger.TagContext(ctx, data, nil, 1, 1)),
	} {
		wantError(t, err, lc.ErrCancelled, context.Canceled)
	}
	wantEqual(t, must(model.PredictLabels(x, 1)), expected...)
}

func fitTagger(data *lc.Dataset) *lc.Model {
	check(data.SetSequences([]int{20, 20}))
	return fit(data, "tagger", nil)
}
