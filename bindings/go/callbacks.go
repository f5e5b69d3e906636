package linclass

// #include <linclass.h>
import "C"

import (
	"runtime/cgo"
	"runtime/debug"
	"sync/atomic"
	"unsafe"
)

// Progress is the state of a fit. All but Fraction describe the class problem at hand.
type Progress struct {
	Fraction       float64 // an estimate from 0 to 1 that never falls
	Iteration      int64
	Objective, Gap float64 // NaN until known
}

// A Kernel writes k(a_i, b_j) to out[i*b.Rows+j]. The rows are row-major without padding, have the
// model's scaling, and must not be changed. It must be symmetric. Several goroutines call it at
// once unless one thread is asked for.
type Kernel func(a, b Dense[float64], out []float64) error

// A Feature is one term of a sparse vector. Terms with the same index add up.
type Feature struct {
	Index int
	Value float64
}

// A Structure is a problem for the generalised perceptron. An output y of example x has a vector
// phi(x, y) of Features numbers, and scores weights . phi(x, y). Both functions run on the
// goroutine that started the fit.
type Structure struct {
	Examples, Features int
	// Decode finds an example's best output under the weights, which it must not change. It
	// remembers the output, and reports whether it differs from the true one.
	Decode func(example int, weights []float64) (wrong bool, err error)
	// Describe lists phi for the true output, or else for the one just decoded.
	Describe func(example int, truth bool) ([]Feature, error)
}

// callbacks is what the library's `user` pointer stands for.
type callbacks struct {
	user      cgo.Handle
	progress  func(Progress) error
	kernel    Kernel
	sum       func([]float64) error
	structure Structure
	failure   atomic.Pointer[error] // the latest
}

func (c *callbacks) register() *callbacks {
	c.user = cgo.NewHandle(c)
	return c
}

// explain gives err the callbacks' failure as its cause, if it has the status that one leads to.
func (c *callbacks) explain(err error, status Status) {
	if cause := c.failure.Load(); cause != nil {
		setErrorCause(err, status, *cause)
	}
}

// guard runs a callback, and turns an error or a panic into the non-zero result that C expects.
func guard(user C.uintptr_t, run func(*callbacks) error) (failed C.int32_t) {
	c := cgo.Handle(user).Value().(*callbacks)
	record := func(err error) {
		c.failure.Store(&err)
		failed = 1
	}
	returned := false
	defer func() {
		if value := recover(); !returned {
			record(&PanicError{value, debug.Stack()})
		}
	}()
	if err := run(c); err != nil {
		record(err)
	}
	returned = true
	return failed
}

func view(values *C.double, rows, columns C.int64_t) Dense[float64] {
	return Dense[float64]{
		Values:  unsafe.Slice((*float64)(values), rows*columns),
		Rows:    int(rows),
		Columns: int(columns),
	}
}

//export linclassProgress
func linclassProgress(user C.uintptr_t, fraction C.double, iteration C.int64_t, objective, gap C.double) C.int32_t {
	return guard(user, func(c *callbacks) error {
		return c.progress(Progress{float64(fraction), int64(iteration), float64(objective), float64(gap)})
	})
}

//export linclassKernel
func linclassKernel(user C.uintptr_t, a *C.double, aRows C.int64_t, b *C.double, bRows, columns C.int64_t, out *C.double) C.int32_t {
	return guard(user, func(c *callbacks) error {
		return c.kernel(view(a, aRows, columns), view(b, bRows, columns), view(out, aRows, bRows).Values)
	})
}

//export linclassSum
func linclassSum(user C.uintptr_t, values *C.double, count C.int64_t) C.int32_t {
	return guard(user, func(c *callbacks) error { return c.sum(view(values, 1, count).Values) })
}

//export linclassDecode
func linclassDecode(user C.uintptr_t, example C.int64_t, weights *C.double, wrong *C.int32_t) C.int32_t {
	return guard(user, func(c *callbacks) error {
		mistake, err := c.structure.Decode(int(example), view(weights, 1, widen(c.structure.Features)).Values)
		*wrong = 0
		if mistake {
			*wrong = 1
		}
		return err
	})
}

//export linclassDescribe
func linclassDescribe(user C.uintptr_t, example C.int64_t, truth C.int32_t, phi *C.lc_features_t) C.int32_t {
	return guard(user, func(c *callbacks) error {
		features, err := c.structure.Describe(int(example), truth != 0)
		for _, feature := range features {
			C.lc_features_add(phi, widen(feature.Index), C.double(feature.Value))
		}
		return err
	})
}
