package linclass

// #include <linclass.h>
import "C"

import (
	"errors"
	"fmt"
)

// A Status is a class of failure. Test for one with errors.Is.
type Status int

// The statuses of the C library.
const (
	ErrArgument  Status = C.LC_ERROR_ARGUMENT  // a wrong size, or a request that the model cannot meet
	ErrOption    Status = C.LC_ERROR_OPTION    // an unknown kind or option, or a value that it does not take
	ErrData      Status = C.LC_ERROR_DATA      // data that cannot be used: NaN, one class, no rows
	ErrRange     Status = C.LC_ERROR_RANGE     // a result that floating point cannot hold
	ErrIO        Status = C.LC_ERROR_IO        // a file or stream that cannot be opened, read or written
	ErrFormat    Status = C.LC_ERROR_FORMAT    // a malformed data file or a damaged model
	ErrMemory    Status = C.LC_ERROR_MEMORY    // an allocation failed, or the job needs more than memory_mb
	ErrCancelled Status = C.LC_ERROR_CANCELLED // stopped by the context or the progress callback
	ErrCallback  Status = C.LC_ERROR_CALLBACK  // another callback failed
)

var (
	// ErrClosed reports a dataset, reader or model that is closed or nil.
	ErrClosed = errors.New("linclass: the dataset, reader or model is closed")
	// ErrBusy reports a change to a dataset, reader or model that another call is using.
	ErrBusy = errors.New("linclass: the dataset, reader or model is in use")
)

var statusText = map[Status]string{
	ErrArgument:  "invalid argument",
	ErrOption:    "invalid option",
	ErrData:      "unusable data",
	ErrRange:     "result out of range",
	ErrIO:        "input or output failed",
	ErrFormat:    "malformed file",
	ErrMemory:    "not enough memory",
	ErrCancelled: "cancelled",
	ErrCallback:  "callback failed",
}

func (s Status) Error() string {
	if text, known := statusText[s]; known {
		return "linclass: " + text
	}
	return fmt.Sprintf("linclass: status %d", int(s))
}

// An Error is a failed call. It matches its Status and its Cause under errors.Is and errors.As.
type Error struct {
	Status  Status
	Message string // may quote the caller's data, control characters included
	Cause   error  // the error of a context, callback or stream; or nil
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return fmt.Sprintf("linclass: %s: %v", e.Message, e.Cause)
	}
	return "linclass: " + e.Message
}

// Is reports whether target is the error's status.
func (e *Error) Is(target error) bool { return target == e.Status }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// A PanicError is a panic that was recovered in a callback.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

func fail(status Status, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// errorOut is the last argument of a C function that can fail.
type errorOut = **C.lc_error_t

// call runs such a function and converts its error.
func call(function func(errorOut) C.lc_status_t) error {
	var failure *C.lc_error_t
	status := function(&failure)
	if status == C.LC_OK {
		return nil
	}
	defer C.lc_error_free(failure)
	return &Error{Status: Status(status), Message: C.GoString(C.lc_error_message(failure))}
}

// setErrorCause records the cause of err, if it has the given status and no cause yet.
func setErrorCause(err error, status Status, cause error) {
	if e, ok := err.(*Error); ok && e.Status == status && e.Cause == nil {
		e.Cause = cause
	}
}
