package linclass

// #include <linclass.h>
import "C"

import (
	"context"
	"runtime"
)

// newCancelFlag returns a flag that is set when ctx ends, and a function that frees it.
func newCancelFlag(ctx context.Context) (flag *C.lc_cancel_t, free func(), err error) {
	var created *C.lc_cancel_t
	if err := call(func(e errorOut) C.lc_status_t { return C.lc_cancel_new(&created, e) }); err != nil {
		return nil, nil, err
	}
	// AfterFunc would set it only asynchronously.
	if ctx.Err() != nil {
		C.lc_cancel_request(created)
	}
	// A request may still be running when free is called, so the handle counts its users.
	owner := newHandle(created, func() { C.lc_cancel_free(created) })
	stop := context.AfterFunc(ctx, func() {
		if flag, err := owner.acquire(); err == nil {
			C.lc_cancel_request(flag)
			owner.release()
		}
	})
	return created, func() {
		stop()
		owner.close()
	}, nil
}

// runCancellable calls function on a thread whose cancel flag follows ctx.
func runCancellable[R any](ctx context.Context, function func() (R, error)) (result R, err error) {
	flag, free, err := newCancelFlag(ctx)
	if err != nil {
		return result, err
	}
	defer free()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	previous := C.lc_cancel_bind(flag)
	defer C.lc_cancel_bind(previous)
	result, err = function()
	setErrorCause(err, ErrCancelled, ctx.Err())
	return result, err
}

// PredictContext is [Model.Predict] with cancellation. If ctx ends first, the call returns within
// about a second, and its error matches [ErrCancelled] and ctx.Err().
func (m *Model) PredictContext(ctx context.Context, x Input, output Output, threads int) (Dense[float64], error) {
	return runCancellable(ctx, func() (Dense[float64], error) { return m.Predict(x, output, threads) })
}

// PredictIntoContext is [Model.PredictInto] with cancellation, as in [Model.PredictContext].
func (m *Model) PredictIntoContext(ctx context.Context, out []float64, x Input, output Output, threads int) error {
	_, err := runCancellable(ctx, func() (struct{}, error) { return struct{}{}, m.PredictInto(out, x, output, threads) })
	return err
}

// PredictLabelsContext is [Model.PredictLabels] with cancellation, as in [Model.PredictContext].
func (m *Model) PredictLabelsContext(ctx context.Context, x Input, threads int) ([]string, error) {
	return runCancellable(ctx, func() ([]string, error) { return m.PredictLabels(x, threads) })
}

// TagContext is [Model.Tag] with cancellation, as in [Model.PredictContext].
func (m *Model) TagContext(ctx context.Context, data *Dataset, pins []int, paths, threads int) (Tagging, error) {
	return runCancellable(ctx, func() (Tagging, error) { return m.Tag(data, pins, paths, threads) })
}

// EvaluateContext is [Model.Evaluate] with cancellation, as in [Model.PredictContext].
func (m *Model) EvaluateContext(ctx context.Context, data *Dataset, threads int) (Evaluation, error) {
	return runCancellable(ctx, func() (Evaluation, error) { return m.Evaluate(data, threads) })
}

// EvaluateLossesContext is [Model.EvaluateLosses] with cancellation, as in [Model.PredictContext].
func (m *Model) EvaluateLossesContext(ctx context.Context, data *Dataset, threads int) (Metrics, error) {
	return runCancellable(ctx, func() (Metrics, error) { return m.EvaluateLosses(data, threads) })
}
