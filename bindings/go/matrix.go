package linclass

/*
#include <linclass.h>

// Arrays are passed as `char *`. For a `void *`, cgo would check the whole Go allocation, and
// refuse a slice of an array that shares a struct with pointers. No `starts` means dense rows.

typedef struct {
	lc_type_t value_type, index_type;
	lc_order_t order;
	int64_t rows, columns, stride;
} shape_t;

static lc_status_t borrow_matrix(shape_t s, const char *values, const char *indices,
                                 const char *starts, lc_dataset_t **dataset, lc_error_t **error)
{
	if (!starts)
		return lc_dataset_borrow_dense(values, s.value_type, s.order, s.rows, s.columns, s.stride,
		                               dataset, error);
	return lc_dataset_borrow_csr(values, s.value_type, indices, starts, s.index_type, s.rows,
	                             s.columns, dataset, error);
}

static lc_status_t predict_matrix(const lc_model_t *model, shape_t s, const char *values,
                                  const char *indices, const char *starts, lc_output_t output,
                                  int32_t threads, double *out, int64_t capacity, lc_error_t **error)
{
	if (!starts)
		return lc_predict_dense(model, values, s.value_type, s.order, s.rows, s.columns, s.stride,
		                        output, threads, out, capacity, error);
	return lc_predict_csr(model, values, s.value_type, indices, starts, s.index_type, s.rows,
	                      s.columns, output, threads, out, capacity, error);
}
*/
import "C"

import (
	"runtime"
	"slices"
	"unsafe"
)

// Float is the type of a matrix's values.
type Float interface{ ~float32 | ~float64 }

// Index is the type of a sparse matrix's indices.
type Index interface{ ~int32 | ~int64 | ~int }

// An Input is rows to predict from: a [Dense], a [CSR] or a *[Dataset].
type Input interface {
	// open checks the rows and keeps them alive until the source is closed. If callbacks may run
	// meanwhile, exposed is true, and the source must not rely on indices that they could change.
	open(exposed bool) (source, error)
}

// A Matrix is rows in Go memory: a [Dense] or a [CSR].
type Matrix interface {
	Input
	matrix()
}

// Dense is a matrix with every value stored.
type Dense[T Float] struct {
	Values        []T
	Rows, Columns int
	Stride        int // elements from one row, or column if ColumnMajor, to the next; 0 for no padding
	ColumnMajor   bool
}

// CSR is a matrix of compressed sparse rows. Row i has the entries from Starts[i] up to
// Starts[i+1]. A row's indices may come in any order, but only once.
type CSR[T Float, I Index] struct {
	Values  []T
	Indices []I
	Starts  []I // one more than the rows
	Columns int
}

func (Dense[T]) matrix()  {}
func (CSR[T, I]) matrix() {}

// At returns the value in a row and column. Like a slice, it panics if they are out of range.
func (d Dense[T]) At(row, column int) T {
	if row < 0 || row >= d.Rows || column < 0 || column >= d.Columns {
		panic("linclass: row or column out of range")
	}
	if d.ColumnMajor {
		return d.Values[column*max(d.Stride, d.Rows)+row]
	}
	return d.Values[row*max(d.Stride, d.Columns)+column]
}

func (d Dense[T]) open(bool) (source, error) {
	lines, span, order := d.Rows, d.Columns, C.lc_order_t(C.LC_ROW_MAJOR)
	if d.ColumnMajor {
		lines, span, order = d.Columns, d.Rows, C.LC_COLUMN_MAJOR
	}
	if d.Rows < 0 || d.Columns < 1 || (d.Stride != 0 && d.Stride < span) {
		return source{}, fail(ErrArgument, "a matrix cannot be %d x %d with a stride of %d",
			d.Rows, d.Columns, d.Stride)
	}
	// The last line needs no padding. Dividing cannot overflow.
	spare := len(d.Values) - span
	if d.Rows > 0 && (spare < 0 || spare/max(d.Stride, span) < lines-1) {
		return source{}, fail(ErrArgument, "%d values are too few for %d x %d with a stride of %d",
			len(d.Values), d.Rows, d.Columns, d.Stride)
	}
	s := sourceOf(d.Values, d.Rows, d.Columns)
	s.shape.order, s.shape.stride = order, widen(d.Stride)
	return s, nil
}

func (c CSR[T, I]) open(exposed bool) (source, error) {
	rows := len(c.Starts) - 1
	if rows < 0 || len(c.Values) != len(c.Indices) {
		return source{}, fail(ErrArgument, "a sparse matrix cannot have %d values, %d indices and %d starts",
			len(c.Values), len(c.Indices), len(c.Starts))
	}
	// The library checks that the starts rise before it reads through them, so the last bounds all.
	if end := int64(c.Starts[rows]); end > int64(len(c.Values)) {
		return source{}, fail(ErrArgument, "the rows end at entry %d, but there are %d", end, len(c.Values))
	}
	if exposed {
		c.Indices, c.Starts = slices.Clone(c.Indices), slices.Clone(c.Starts)
	}
	s := sourceOf(c.Values, rows, c.Columns)
	s.indices, s.starts = first[C.char](c.Indices), first[C.char](c.Starts)
	s.shape.index_type = typeBySize[I](C.LC_I32, C.LC_I64)
	return s, nil
}

// A source is an open Input: either arrays whose bounds were checked, or an acquired dataset.
type source struct {
	shape                   C.shape_t
	values, indices, starts *C.char
	dataset                 *handle[*C.lc_dataset_t]
}

func open(x Input, exposed bool) (source, error) {
	if x == nil {
		return source{}, fail(ErrArgument, "the rows are nil")
	}
	return x.open(exposed)
}

func sourceOf[T Float](values []T, rows, columns int) (s source) {
	s.values, s.shape.value_type = first[C.char](values), typeBySize[T](C.LC_F32, C.LC_F64)
	s.shape.rows, s.shape.columns = widen(rows), widen(columns)
	return s
}

func typeBySize[T any](four, eight C.lc_type_t) C.lc_type_t {
	var value T
	if unsafe.Sizeof(value) == 4 {
		return four
	}
	return eight
}

func (s source) close() {
	if s.dataset != nil {
		s.dataset.release()
	}
}

// borrow pins the arrays and wraps them in a C dataset.
func (s source) borrow(pinner *runtime.Pinner) (dataset *C.lc_dataset_t, err error) {
	for _, array := range []*C.char{s.values, s.indices, s.starts} {
		if array != nil {
			pinner.Pin(array)
		}
	}
	err = call(func(e errorOut) C.lc_status_t {
		return C.borrow_matrix(s.shape, s.values, s.indices, s.starts, &dataset, e)
	})
	return dataset, err
}

func (s source) predict(model *C.lc_model_t, output Output, threads int, out []float64) error {
	which, values := narrow(int(output)), first[C.double](out)
	return call(func(e errorOut) C.lc_status_t {
		if s.dataset != nil {
			return C.lc_predict(model, s.dataset.pointer, which, narrow(threads), values, length(out), e)
		}
		return C.predict_matrix(model, s.shape, s.values, s.indices, s.starts, which, narrow(threads),
			values, length(out), e)
	})
}
