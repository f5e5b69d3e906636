package linclass

// #include <linclass.h>
import "C"

import (
	"cmp"
	"context"
	"maps"
	"time"
)

// Params says what to fit and how. [Fit] needs Kind; all else is optional.
type Params struct {
	Kind    string // one of [Kinds]
	Options Options
	// Progress runs on the goroutine that started the fit, after each iteration and about ten
	// times a second in between. An error from it cancels the fit.
	Progress func(Progress) error
	// ProgressInterval, if positive, has Progress run once in each such interval instead, and so
	// never in a fit that ends sooner.
	ProgressInterval time.Duration
	// Kernel sets the option kernel=callback. The model keeps it, but a saved model does not.
	Kernel Kernel
	// WarmStart is a model with the same kind, classes, multiclass scheme and columns. It shortens
	// the way to the optimum and does not move it.
	WarmStart *Model
	// Prototypes are labelled rows from which LVQ starts.
	Prototypes *Dataset
	// Checkpoint is a file where the fit saves its state now and then, and from which it starts if
	// the file is there. It is an ordinary model, and the caller's to remove.
	Checkpoint string
	// CheckpointInterval is the time between saves, by default a minute. They come sooner at first,
	// and later once a tenth of the time so far is longer.
	CheckpointInterval time.Duration
	// Workers shares the fit with other processes or goroutines.
	Workers *Workers
}

// Fit trains a model, which does not depend on the dataset afterwards. A fit that reaches a limit
// still succeeds: see [Info]. If ctx ends first, the error matches [ErrCancelled] and ctx.Err().
func Fit(ctx context.Context, data *Dataset, params Params) (*Model, error) {
	dataset, err := data.handle().acquire()
	if err != nil {
		return nil, params.Workers.Abort(err)
	}
	defer data.handle().release()
	return fit(ctx, params, Structure{}, func(j *job, e errorOut) C.lc_status_t {
		return C.lc_fit(dataset, j.params, j.result, e)
	})
}

// Continue goes on training a perceptron, an LVQ model, or a model from solver=sgd, on another
// batch. It returns a new model. The kind, options and kernel default to those of m.
func (m *Model) Continue(ctx context.Context, batch *Dataset, params Params) (*Model, error) {
	return query(m.handle(), func(earlier *C.lc_model_t) (*Model, error) {
		return query(batch.handle(), func(dataset *C.lc_dataset_t) (*Model, error) {
			return fit(ctx, m.inherit(earlier, params), Structure{}, func(j *job, e errorOut) C.lc_status_t {
				return C.lc_fit_continue(earlier, dataset, j.params, j.result, e)
			})
		})
	})
}

// FitStructured trains the generalised perceptron over outputs of the caller's own. The kind
// defaults to "perceptron". The model holds the array "weights", and predicts the score of a row phi.
func FitStructured(ctx context.Context, structure Structure, params Params) (*Model, error) {
	params.Kind = cmp.Or(params.Kind, "perceptron")
	return fitStructured(ctx, nil, structure, params)
}

// ContinueStructured is [Model.Continue] for a model from [FitStructured].
func (m *Model) ContinueStructured(ctx context.Context, structure Structure, params Params) (*Model, error) {
	return query(m.handle(), func(earlier *C.lc_model_t) (*Model, error) {
		return fitStructured(ctx, earlier, structure, m.inherit(earlier, params))
	})
}

func fitStructured(ctx context.Context, earlier *C.lc_model_t, structure Structure, params Params) (*Model, error) {
	if structure.Decode == nil || structure.Describe == nil {
		return nil, fail(ErrArgument, "a structure needs both Decode and Describe")
	}
	return fit(ctx, params, structure, func(j *job, e errorOut) C.lc_status_t {
		return j.callbacks.fitStructured(earlier, j.params, j.result, e)
	})
}

// inherit fills in what params leaves open from m, whose acquired pointer is earlier.
func (m *Model) inherit(earlier *C.lc_model_t, params Params) Params {
	options := Options{}
	for _, option := range describe(C.lc_model_params(earlier)) {
		if option.Value != option.Default {
			options[option.Name] = option.Value
		}
	}
	maps.Copy(options, params.Options)
	params.Options = options
	params.Kind = cmp.Or(params.Kind, C.GoString(C.lc_model_kind(earlier)))
	if params.Kernel == nil {
		params.Kernel = m.callbacks.kernel
	}
	return params
}

func fit(ctx context.Context, params Params, structure Structure, train func(*job, errorOut) C.lc_status_t) (*Model, error) {
	var j job
	defer j.finish()
	if err := j.prepare(ctx, params, structure); err != nil {
		return nil, params.Workers.Abort(err)
	}
	if err := j.run(ctx, train); err != nil {
		return nil, err
	}
	return j.model()
}
