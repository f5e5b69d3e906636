package linclass

// #include <linclass.h>
import "C"

import (
	"context"
	"runtime"
)

// A Search says which cells to cross-validate, and how. A cell is one setting of a model's options.
// With no Cells or Axes, it tries the usual values of the kind's main options, other than those
// that the [Params] have set.
type Search struct {
	Options Options   // folds, metric and cell_time_limit: see [SearchOptions]
	Cells   []Options // each is laid over the options of the Params
	Axes    []Axis    // each replaces every cell so far, or else the Params, by one for each value
	Folds   []Fold    // in place of those that would be drawn
}

// An Axis is the values to try for one option, of the types that [Options] takes.
type Axis struct {
	Name   string
	Values []any
}

// A Fold is the rows to score, and those to train on; nil for all the others.
type Fold struct {
	HeldOut, Training []int
}

// CrossValidate scores every cell on every fold. The threads, memory and callbacks of params serve
// the whole search, and their seed draws the folds; they can have no WarmStart, Checkpoint or
// Workers. A cell may fail, as with a nu that is infeasible, and the search goes on; it fails only
// if they all do. It is cancelled as [Fit] is.
func CrossValidate(ctx context.Context, data *Dataset, params Params, search Search) (Report, error) {
	_, report, err := search.run(ctx, data, params, false)
	return report, err
}

// Tune is [CrossValidate], and also fits the best cell to all rows.
func Tune(ctx context.Context, data *Dataset, params Params, search Search) (*Model, Report, error) {
	return search.run(ctx, data, params, true)
}

// run frees the library's search before the job whose callbacks and handles it points to.
func (s Search) run(ctx context.Context, data *Dataset, params Params, refit bool) (*Model, Report, error) {
	var j job
	defer j.finish()
	dataset, err := hold(&j, data.handle())
	if err != nil {
		return nil, Report{}, err
	}
	if err := j.prepare(ctx, params, Structure{}); err != nil {
		return nil, Report{}, err
	}
	search, err := newSearch(j.params, s.Options)
	if err != nil {
		return nil, Report{}, err
	}
	defer C.lc_search_free(search)
	if err := s.fill(search, params); err != nil {
		return nil, Report{}, err
	}
	if !refit {
		j.result = nil
	}
	err = j.run(ctx, func(j *job, e errorOut) C.lc_status_t { return C.lc_search_run(search, dataset, j.result, e) })
	var model *Model
	if err == nil && refit {
		model, err = j.model()
	}
	if err != nil {
		return nil, Report{}, err
	}
	return model, reportOf(search), nil
}

func newSearch(params *C.lc_params_t, options Options) (search *C.lc_search_t, err error) {
	own, err := newSearchParams()
	if err != nil {
		return nil, err
	}
	defer C.lc_params_free(own)
	if err := options.apply(own); err != nil {
		return nil, err
	}
	err = call(func(e errorOut) C.lc_status_t { return C.lc_search_new(params, own, &search, e) })
	return search, err
}

func (s Search) fill(search *C.lc_search_t, params Params) error {
	for _, cell := range s.Cells {
		if err := addCell(search, params, cell); err != nil {
			return err
		}
	}
	for _, axis := range s.Axes {
		if err := addAxis(search, axis); err != nil {
			return err
		}
	}
	for _, fold := range s.Folds {
		if err := addFold(search, fold); err != nil {
			return err
		}
	}
	return nil
}

func addCell(search *C.lc_search_t, params Params, options Options) error {
	cell, err := newParams(params.Kind)
	if err != nil {
		return err
	}
	defer C.lc_params_free(cell)
	if err := params.apply(cell); err != nil {
		return err
	}
	if err := options.apply(cell); err != nil {
		return err
	}
	return call(func(e errorOut) C.lc_status_t { return C.lc_search_add_cell(search, cell, e) })
}

func addAxis(search *C.lc_search_t, axis Axis) (err error) {
	texts := make([]string, len(axis.Values))
	for i, value := range axis.Values {
		if texts[i], err = optionText(axis.Name, value); err != nil {
			return err
		}
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	values, err := pinStrings(&pinner, texts...)
	if err != nil {
		return err
	}
	return callWith(axis.Name, func(name *C.char, e errorOut) C.lc_status_t {
		return C.lc_search_add_axis(search, name, first[*C.char](values), narrow(len(values)), e)
	})
}

func addFold(search *C.lc_search_t, fold Fold) error {
	heldOut := convert(fold.HeldOut, widen)
	var training *C.int64_t
	if fold.Training != nil {
		training = first[C.int64_t](convert(fold.Training, widen))
	}
	return call(func(e errorOut) C.lc_status_t {
		return C.lc_search_add_fold(search, first[C.int64_t](heldOut), length(heldOut), training, length(fold.Training), e)
	})
}
