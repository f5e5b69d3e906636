package linclass

// #include <linclass.h>
import "C"

import (
	"math"
	"runtime"
	"strings"
	"unsafe"
)

// first returns the address of a slice's elements as a *T. It is never nil, which C would refuse
// even for no elements.
func first[T, E any](slice []E) *T {
	if len(slice) == 0 {
		return new(T)
	}
	return (*T)(unsafe.Pointer(&slice[0]))
}

func length[E any](slice []E) C.int64_t { return C.int64_t(len(slice)) }

// narrow saturates, so that a number which is out of range stays so.
func narrow(n int) C.int32_t { return C.int32_t(max(math.MinInt32, min(n, math.MaxInt32))) }

func widen(n int) C.int64_t { return C.int64_t(n) }

func convert[From, To any](from []From, each func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = each(value)
	}
	return to
}

// allocate makes room for rows x columns elements of up to 8 bytes.
func allocate[E any](rows, columns int) ([]E, error) {
	const most = min(math.MaxInt, 1<<47) / 8 // beyond the address space, make would panic
	if columns > 0 && rows > most/columns {
		return nil, fail(ErrMemory, "%d x %d values do not fit in memory", rows, columns)
	}
	return make([]E, rows*columns), nil
}

// cStrings lays the texts out as C strings, in one block of Go memory.
func cStrings(texts ...string) ([]*C.char, error) {
	size := 0
	for _, text := range texts {
		if strings.IndexByte(text, 0) >= 0 {
			return nil, fail(ErrArgument, "%.80q contains a NUL byte", text)
		}
		size += len(text) + 1
	}
	block := make([]byte, size)
	return convert(texts, func(text string) *C.char {
		pointer := first[C.char](block)
		block = block[copy(block, text)+1:]
		return pointer
	}), nil
}

// pinStrings is cStrings for texts that C reaches through an array, or keeps after the call.
func pinStrings(pinner *runtime.Pinner, texts ...string) ([]*C.char, error) {
	pointers, err := cStrings(texts...)
	if len(pointers) > 0 {
		pinner.Pin(pointers[0]) // and so the block that holds them all
	}
	return pointers, err
}

// callWith is call for a function that takes a string.
func callWith(text string, function func(*C.char, errorOut) C.lc_status_t) error {
	pointers, err := cStrings(text)
	if err != nil {
		return err
	}
	return call(func(e errorOut) C.lc_status_t { return function(pointers[0], e) })
}

// names collects the strings that a function gives for 0, 1, ... until it gives NULL.
func names[I C.int32_t | C.int64_t](at func(I) *C.char) []string {
	var list []string
	for name := at(0); name != nil; name = at(I(len(list))) {
		list = append(list, C.GoString(name))
	}
	return list
}

func ints[I C.int32_t | C.int64_t](from []I) []int {
	return convert(from, func(n I) int { return int(n) })
}

// newDense makes a row-major matrix for the library to fill.
func newDense(rows, columns int) (Dense[float64], error) {
	values, err := allocate[float64](rows, columns)
	return Dense[float64]{Values: values, Rows: rows, Columns: columns}, err
}
