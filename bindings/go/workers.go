package linclass

// #include <linclass.h>
import "C"

import (
	"context"
	"errors"
	"strings"
)

// Workers makes [Fit] number Rank of Size calls, each in its own process or goroutine and with its
// own rows, that fit one model to them all. Each gets the model, or else the same error.
type Workers struct {
	Rank, Size int
	// Sum runs on the goroutine that started the fit, and all workers call it in the same order. It
	// replaces the values by their sums over the workers, with the same bits for each. It must keep
	// working after the fit's context ends, because it carries the cancellation to the others. After
	// an error or a panic this worker stops calling it: the others' Sum must detect that and fail.
	Sum func(values []float64) error
}

// Abort replaces the [Fit] of a worker that failed before it, as on reading its rows. The other
// workers' fits fail with the message and [Status] of cause, or with [ErrData] if it has none. Abort
// blocks until they have started, and returns the same error, which also wraps cause.
func (w *Workers) Abort(cause error) error {
	if w == nil || w.Sum == nil {
		return cause
	}
	if cause == nil {
		return fail(ErrArgument, "Abort needs a non-nil cause")
	}
	c := (&callbacks{sum: w.Sum}).register()
	defer c.user.Delete()
	message := strings.TrimPrefix(cause.Error(), "linclass: ")
	err := call(func(e errorOut) C.lc_status_t { return c.abortWorkers(w, getStatus(cause), message, e) })
	c.explain(err, ErrCallback)
	return &abortError{shared: err, cause: cause}
}

func getStatus(err error) Status {
	if libraryError, ok := errors.AsType[*Error](err); ok {
		return libraryError.Status
	}
	switch {
	case errors.Is(err, ErrClosed), errors.Is(err, ErrBusy):
		return ErrArgument
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return ErrCancelled
	}
	return ErrData
}

// An abortError has the message that all workers share, and also matches the local cause.
type abortError struct{ shared, cause error }

func (e *abortError) Error() string   { return e.shared.Error() }
func (e *abortError) Unwrap() []error { return []error{e.shared, e.cause} }
