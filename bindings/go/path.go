package linclass

// #include <linclass.h>
import "C"

import (
	"context"
	"math"
)

// FitPath trains a model for each of values, and returns them in the same order. The values are
// those of C, or of alpha if the kind has no C. The fits share the prepared data, and each starts
// from the solution at the next stronger penalty. A path takes neither Workers nor a Checkpoint.
func FitPath(ctx context.Context, data *Dataset, params Params, values []float64) ([]*Model, error) {
	var j job
	defer j.finish()
	dataset, err := j.preparePath(ctx, data, params, len(values))
	if err != nil {
		return nil, err
	}
	pointers := make([]*C.lc_model_t, len(values))
	err = j.run(ctx, func(j *job, e errorOut) C.lc_status_t {
		return C.lc_path_fit(dataset, j.params, first[C.double](values), narrow(len(values)), &pointers[0], e)
	})
	if err != nil {
		return nil, err
	}
	return j.adoptModels(pointers...)
}

// DefaultPathValues chooses count values for [FitPath], from the strongest penalty to the weakest.
func DefaultPathValues(ctx context.Context, data *Dataset, params Params, count int) ([]float64, error) {
	var j job
	defer j.finish()
	dataset, err := j.preparePath(ctx, data, params, count)
	if err != nil {
		return nil, err
	}
	values := make([]float64, count)
	err = j.run(ctx, func(j *job, e errorOut) C.lc_status_t {
		return C.lc_path_get_default_values(dataset, j.params, first[C.double](values), narrow(count), e)
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// preparePath checks the number of values, and holds the dataset until the job finishes.
func (j *job) preparePath(ctx context.Context, data *Dataset, params Params, count int) (*C.lc_dataset_t, error) {
	if count < 1 || count > math.MaxInt32 {
		return nil, fail(ErrArgument, "a path has %d values; expected 1 to %d", count, math.MaxInt32)
	}
	if err := j.prepare(ctx, params, Structure{}); err != nil {
		return nil, err
	}
	return hold(j, data.handle())
}
