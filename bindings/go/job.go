package linclass

// #include <linclass.h>
import "C"

import (
	"context"
	"runtime"
)

// A job holds what one fit or search lends to the library.
type job struct {
	params    *C.lc_params_t
	callbacks *callbacks
	result    **C.lc_model_t
	pinner    runtime.Pinner
	cleanups  []func()
}

func (j *job) onFinish(cleanup func()) { j.cleanups = append(j.cleanups, cleanup) }

func (j *job) finish() {
	C.lc_params_free(j.params)
	for _, cleanup := range j.cleanups {
		cleanup()
	}
	j.pinner.Unpin()
}

func (j *job) prepare(ctx context.Context, params Params, structure Structure) (err error) {
	j.result = new(*C.lc_model_t)
	if j.params, err = newParams(params.Kind); err != nil {
		return err
	}
	if err := params.apply(j.params); err != nil {
		return err
	}
	j.callbacks = (&callbacks{progress: params.Progress, kernel: params.Kernel, structure: structure}).register()
	j.onFinish(j.callbacks.user.Delete)
	j.callbacks.attach(j.params)
	C.lc_params_set_progress_interval(j.params, C.double(params.ProgressInterval.Seconds()))
	if err := j.borrowInitialState(params); err != nil {
		return err
	}
	if err := j.join(params.Workers); err != nil {
		return err
	}
	return j.propagateCancellation(ctx)
}

// apply sets the options, and the one that a Kernel implies.
func (p Params) apply(params *C.lc_params_t) error {
	if err := p.Options.apply(params); err != nil || p.Kernel == nil {
		return err
	}
	if name, given := p.Options["kernel"]; given && name != "callback" {
		return fail(ErrOption, "a Kernel function cannot be used with kernel=%v", name)
	}
	return setOption(params, "kernel", "callback")
}

// run makes the call that trains, and gives its error a cause.
func (j *job) run(ctx context.Context, train func(*job, errorOut) C.lc_status_t) error {
	err := call(func(e errorOut) C.lc_status_t { return train(j, e) })
	j.callbacks.explain(err, ErrCallback)
	j.callbacks.explain(err, ErrCancelled)
	setErrorCause(err, ErrCancelled, ctx.Err())
	return err
}

// model takes the result.
func (j *job) model() (*Model, error) {
	models, err := j.adoptModels(*j.result)
	if err != nil {
		return nil, err
	}
	return models[0], nil
}

// adoptModels takes ownership of fitted models, and closes them all if it fails. The job's
// callbacks end with it, so a kernel is bound anew.
func (j *job) adoptModels(pointers ...*C.lc_model_t) ([]*Model, error) {
	models := convert(pointers, adoptModel)
	if j.callbacks.kernel == nil {
		return models, nil
	}
	for _, model := range models {
		if err := model.SetKernel(j.callbacks.kernel); err != nil {
			for _, model := range models {
				model.Close()
			}
			return nil, err
		}
	}
	return models, nil
}

func (j *job) join(workers *Workers) error {
	if workers == nil {
		return nil
	}
	if workers.Sum == nil {
		return fail(ErrArgument, "workers need a Sum")
	}
	j.callbacks.sum = workers.Sum
	return call(func(e errorOut) C.lc_status_t { return j.callbacks.setWorkers(j.params, workers, e) })
}

func (j *job) borrowInitialState(params Params) error {
	if params.WarmStart != nil {
		model, err := hold(j, params.WarmStart.handle())
		if err != nil {
			return err
		}
		C.lc_params_borrow_warm_start(j.params, model)
	}
	if params.Prototypes != nil {
		dataset, err := hold(j, params.Prototypes.handle())
		if err != nil {
			return err
		}
		C.lc_params_borrow_prototypes(j.params, dataset)
	}
	if params.Checkpoint != "" {
		path, err := pinStrings(&j.pinner, params.Checkpoint)
		if err != nil {
			return err
		}
		C.lc_params_borrow_checkpoint(j.params, path[0], C.double(params.CheckpointInterval.Seconds()))
	}
	return nil
}

// hold acquires a handle until the job finishes.
func hold[P any](j *job, h *handle[P]) (P, error) {
	pointer, err := h.acquire()
	if err == nil {
		j.onFinish(h.release)
	}
	return pointer, err
}

// propagateCancellation makes the job stop when ctx ends. A fit starts even if ctx has already
// ended, because other workers wait for its status.
func (j *job) propagateCancellation(ctx context.Context) error {
	flag, free, err := newCancelFlag(ctx)
	if err != nil {
		return err
	}
	j.onFinish(free)
	C.lc_params_borrow_cancel(j.params, flag)
	return nil
}
