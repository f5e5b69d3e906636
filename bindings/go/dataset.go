package linclass

// #include <linclass.h>
import "C"

import "runtime"

// A Dataset is rows with their labels or targets, weights, groups and sequences. Its Set methods
// copy their arguments, and return [ErrBusy] while another call is using it.
type Dataset struct {
	owned *handle[*C.lc_dataset_t]
}

// NewDataset wraps a matrix without copying its values, which must not change until the dataset
// is closed. The indices and starts of a [CSR] are copied, because the library checks them once
// and then reads memory through them.
func NewDataset(x Matrix) (*Dataset, error) {
	rows, err := open(x, true)
	if err != nil {
		return nil, err
	}
	pinner := new(runtime.Pinner)
	dataset, err := rows.borrow(pinner)
	if err != nil {
		pinner.Unpin()
		return nil, err
	}
	return adoptDataset(dataset, pinner), nil
}

// Concatenate copies the rows of several datasets, with their labels and weights but no groups or
// sequences. Files of svmlight text are aligned by their indices. Tables are refused.
func Concatenate(parts ...*Dataset) (*Dataset, error) {
	pointers := make([]*C.lc_dataset_t, len(parts))
	for i, part := range parts {
		var err error
		if pointers[i], err = part.handle().acquire(); err != nil {
			return nil, err
		}
		defer part.handle().release()
	}
	var dataset *C.lc_dataset_t
	err := call(func(e errorOut) C.lc_status_t {
		return C.lc_dataset_concatenate(first[*C.lc_dataset_t](pointers), narrow(len(pointers)), &dataset, e)
	})
	if err != nil {
		return nil, err
	}
	return adoptDataset(dataset, new(runtime.Pinner)), nil
}

// ReadDataset reads a table (CSV or TSV), svmlight text, a NumPy array or a file of sequences,
// gzipped or not. The path "-" is standard input. The options are those of [ReaderOptions], and may
// be nil. To predict a table, read it with [Model.ReadDataset].
func ReadDataset(path string, options Options) (*Dataset, error) {
	return readFresh(path, options, readDataset)
}

// ReadDataset reads a file in the way that the model's training file was read, except as the
// options say.
func (m *Model) ReadDataset(path string, options Options) (*Dataset, error) {
	return readFor(m, path, options, readDataset)
}

// An opener makes something of a file, with a reader's options.
type opener[R any] func(path string, params *C.lc_params_t) (*R, error)

func readFresh[R any](path string, options Options, open opener[R]) (*R, error) {
	params, err := newReaderParams()
	if err != nil {
		return nil, err
	}
	return open.with(path, params, options)
}

func readFor[R any](m *Model, path string, options Options, open opener[R]) (*R, error) {
	return query(m.handle(), func(model *C.lc_model_t) (*R, error) {
		var params *C.lc_params_t
		err := call(func(e errorOut) C.lc_status_t { return C.lc_params_new_reader_for(model, &params, e) })
		if err != nil {
			return nil, err
		}
		return open.with(path, params, options)
	})
}

// with lays the options over params, which it frees.
func (open opener[R]) with(path string, params *C.lc_params_t, options Options) (*R, error) {
	defer C.lc_params_free(params)
	if err := options.apply(params); err != nil {
		return nil, err
	}
	return open(path, params)
}

func readDataset(path string, params *C.lc_params_t) (*Dataset, error) {
	var dataset *C.lc_dataset_t
	err := callWith(path, func(path *C.char, e errorOut) C.lc_status_t {
		return C.lc_dataset_read(path, params, &dataset, e)
	})
	if err != nil {
		return nil, err
	}
	return adoptDataset(dataset, new(runtime.Pinner)), nil
}

func adoptDataset(dataset *C.lc_dataset_t, pinner *runtime.Pinner) *Dataset {
	return &Dataset{newHandle(dataset, func() {
		C.lc_dataset_free(dataset)
		pinner.Unpin()
	})}
}

func (d *Dataset) handle() *handle[*C.lc_dataset_t] {
	if d == nil {
		return nil
	}
	return d.owned
}

func (d *Dataset) open(bool) (s source, err error) {
	dataset, err := d.handle().acquire()
	if err == nil {
		s.dataset, s.shape.rows = d.owned, C.lc_dataset_rows(dataset)
	}
	return s, err
}

// Close frees the dataset once the calls that are using it return. Later calls give [ErrClosed].
// It may be repeated, and always returns nil.
func (d *Dataset) Close() error {
	d.handle().close()
	return nil
}

func (d *Dataset) set(function func(*C.lc_dataset_t, errorOut) C.lc_status_t) error {
	return d.handle().edit(func(dataset *C.lc_dataset_t) error {
		return call(func(e errorOut) C.lc_status_t { return function(dataset, e) })
	})
}

// SetIntegerLabels gives each row a class. Classes are sorted by value.
func (d *Dataset) SetIntegerLabels(labels []int) error {
	wide := convert(labels, widen)
	return d.set(func(dataset *C.lc_dataset_t, e errorOut) C.lc_status_t {
		return C.lc_dataset_set_integer_labels(dataset, first[C.int64_t](wide), length(wide), e)
	})
}

// SetStringLabels gives each row a class. Classes are sorted by their bytes.
func (d *Dataset) SetStringLabels(labels []string) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pointers, err := pinStrings(&pinner, labels...)
	if err != nil {
		return err
	}
	return d.set(func(dataset *C.lc_dataset_t, e errorOut) C.lc_status_t {
		return C.lc_dataset_set_string_labels(dataset, first[*C.char](pointers), length(pointers), e)
	})
}

// SetTargets gives each row width numbers to regress on, row by row, in place of a label.
func (d *Dataset) SetTargets(targets []float64, width int) error {
	if width < 1 || width != int(narrow(width)) || len(targets)%width != 0 {
		return fail(ErrArgument, "%d targets do not make rows of %d", len(targets), width)
	}
	return d.set(func(dataset *C.lc_dataset_t, e errorOut) C.lc_status_t {
		return C.lc_dataset_set_targets(dataset, first[C.double](targets), widen(len(targets)/width),
			narrow(width), e)
	})
}

// SetWeights gives each row a weight. A row of weight 0 takes no part in a fit.
func (d *Dataset) SetWeights(weights []float64) error {
	return d.set(func(dataset *C.lc_dataset_t, e errorOut) C.lc_status_t {
		return C.lc_dataset_set_weights(dataset, first[C.double](weights), length(weights), e)
	})
}

// SetGroups gives each row a number. Cross-validation keeps the rows that share one in the same fold.
func (d *Dataset) SetGroups(groups []int) error {
	wide := convert(groups, widen)
	return d.set(func(dataset *C.lc_dataset_t, e errorOut) C.lc_status_t {
		return C.lc_dataset_set_groups(dataset, first[C.int64_t](wide), length(wide), e)
	})
}

// SetSequences cuts the rows into sequences for a tagger. The lengths must add up to the rows.
func (d *Dataset) SetSequences(lengths []int) error {
	wide := convert(lengths, widen)
	return d.set(func(dataset *C.lc_dataset_t, e errorOut) C.lc_status_t {
		return C.lc_dataset_set_sequences(dataset, first[C.int64_t](wide), length(wide), e)
	})
}
