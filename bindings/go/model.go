package linclass

// #include <linclass.h>
import "C"

import (
	"slices"
	"unsafe"
)

// A Model is a fitted model of any kind. Any number of goroutines may use it at once.
type Model struct {
	owned     *handle[*C.lc_model_t]
	callbacks *callbacks // its kernel changes only while the handle is being edited
}

func adoptModel(model *C.lc_model_t) *Model {
	c := new(callbacks).register()
	return &Model{callbacks: c, owned: newHandle(model, func() {
		C.lc_model_free(model)
		c.user.Delete()
	})}
}

func (m *Model) handle() *handle[*C.lc_model_t] {
	if m == nil {
		return nil
	}
	return m.owned
}

// Close frees the model once the calls that are using it return. Later calls give [ErrClosed].
// It may be repeated, and always returns nil.
func (m *Model) Close() error {
	m.handle().close()
	return nil
}

// SetKernel binds the kernel of a loaded model that was trained with one. It returns [ErrBusy]
// while another call is using the model.
func (m *Model) SetKernel(kernel Kernel) error {
	if kernel == nil {
		return fail(ErrArgument, "the kernel is nil")
	}
	return m.handle().edit(func(model *C.lc_model_t) error {
		err := call(func(e errorOut) C.lc_status_t { return m.callbacks.bindKernel(model, e) })
		if err == nil {
			m.callbacks.kernel = kernel
		}
		return err
	})
}

// A StopReason says why a fit ended.
type StopReason string

// Of several class problems, a model has the reason that comes last here.
const (
	Converged      StopReason = "converged" // within tol; for a perceptron, the data was separated
	Separated      StopReason = "separated" // separable classes and no penalty, so no optimum exists
	Stalled        StopReason = "stalled"   // rounding error stopped the progress first
	IterationLimit StopReason = "iteration_limit"
	TimeLimit      StopReason = "time_limit"
	Imported       StopReason = "imported" // from [Import], whose file does not say
)

// Info describes a model and how its fit ended.
type Info struct {
	Kind          string
	Columns       int
	IndexBase     int      // the number that the training file gave its first column
	Classes       []string // nil for regression; "-1" and "1" for a one-class model
	ClassIntegers []int64  // the same labels if they were integers, else nil
	ArrayNames    []string // the names that [Model.Array] takes
	StopReason    StopReason
	Objective     float64 // summed over the class problems
	Gap           float64 // the estimated relative distance of the objective from its optimum
	Iterations    int64   // summed over the class problems
}

// GapBound returns a proven upper bound on (objective - optimum) / objective, from the duality gap
// of a linear model with a penalty. It is NaN if the fit has no such bound.
func (m *Model) GapBound() (float64, error) {
	return query(m.handle(), func(model *C.lc_model_t) (float64, error) {
		return float64(C.lc_model_gap_bound(model)), nil
	})
}

// Plan returns the algorithms that fitted a linear model, joined by "+", or "" if the model does
// not record them. The names may change between releases.
func (m *Model) Plan() (string, error) {
	return query(m.handle(), func(model *C.lc_model_t) (string, error) {
		return C.GoString(C.lc_model_plan(model)), nil
	})
}

// Info describes the model.
func (m *Model) Info() (Info, error) {
	return query(m.handle(), func(model *C.lc_model_t) (Info, error) {
		info := Info{
			Kind:       C.GoString(C.lc_model_kind(model)),
			Columns:    int(C.lc_model_columns(model)),
			IndexBase:  int(C.lc_model_index_base(model)),
			Classes:    classNames(model),
			ArrayNames: names(func(i C.int32_t) *C.char { return C.lc_model_array_name(model, i) }),
			StopReason: StopReason(C.GoString(C.lc_model_stop_reason(model))),
			Objective:  float64(C.lc_model_objective(model)),
			Gap:        float64(C.lc_model_gap(model)),
			Iterations: int64(C.lc_model_iterations(model)),
		}
		if integers := C.lc_model_class_integers(model); integers != nil {
			info.ClassIntegers = slices.Clone(unsafe.Slice((*int64)(integers), len(info.Classes)))
		}
		return info, nil
	})
}

func classNames(model *C.lc_model_t) []string {
	return names(func(i C.int32_t) *C.char { return C.lc_model_class_name(model, i) })
}

// ClassIndex returns the class of a label, or -1 if there is none.
func (m *Model) ClassIndex(label string) (int, error) {
	return query(m.handle(), func(model *C.lc_model_t) (int, error) {
		texts, err := cStrings(label)
		if err != nil {
			return 0, err
		}
		return int(C.lc_model_class_index(model, texts[0])), nil
	})
}

// A TableColumn is a column of the training table, before it was encoded.
type TableColumn struct {
	Name string
	Role string // "number", "category", "label", "weights", "groups" or "ignored"
}

// TableColumns returns the columns of the training table, or nil if there was none.
func (m *Model) TableColumns() ([]TableColumn, error) {
	return query(m.handle(), func(model *C.lc_model_t) (columns []TableColumn, _ error) {
		for i, name := range names(func(i C.int32_t) *C.char { return C.lc_model_table_column(model, i) }) {
			columns = append(columns, TableColumn{name, C.GoString(C.lc_model_table_role(model, narrow(i)))})
		}
		return columns, nil
	})
}

// ColumnNames returns each column's attribute; or for a table its name, which for a category is
// NAME=VALUE. It returns nil if the columns have no names.
func (m *Model) ColumnNames() ([]string, error) {
	return query(m.handle(), func(model *C.lc_model_t) ([]string, error) {
		return names(func(i C.int64_t) *C.char { return C.lc_model_column_name(model, i) }), nil
	})
}

// Array returns a copy of a fitted array, such as "weights" or "support_vectors". linclass.h
// defines them all, and [Info] lists those that the model has.
func (m *Model) Array(name string) (Dense[float64], error) {
	return query(m.handle(), func(model *C.lc_model_t) (array Dense[float64], err error) {
		var rows, columns C.int64_t
		err = callWith(name, func(name *C.char, e errorOut) C.lc_status_t {
			return C.lc_model_array_shape(model, name, &rows, &columns, e)
		})
		if err != nil {
			return array, err
		}
		if array, err = newDense(int(rows), int(columns)); err != nil {
			return array, err
		}
		return array, callWith(name, func(name *C.char, e errorOut) C.lc_status_t {
			return C.lc_model_array(model, name, first[C.double](array.Values), length(array.Values), e)
		})
	})
}

// SparseArray is [Model.Array] for an array that is too large to make dense.
func (m *Model) SparseArray(name string) (CSR[float64, int], error) {
	return query(m.handle(), func(model *C.lc_model_t) (CSR[float64, int], error) {
		var dataset *C.lc_dataset_t
		err := callWith(name, func(name *C.char, e errorOut) C.lc_status_t {
			return C.lc_model_borrow_array(model, name, &dataset, e)
		})
		if err != nil {
			return CSR[float64, int]{}, err
		}
		defer C.lc_dataset_free(dataset)
		return exportCSR(dataset)
	})
}
