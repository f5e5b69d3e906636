package linclass

// #include <linclass.h>
import "C"

// An Output is what to compute for each row.
type Output int

// Not every model gives every output: see [Model.OutputWidth].
const (
	Prediction    Output = C.LC_OUTPUT_PREDICTION    // the index of the best class, or each target's value
	Scores        Output = C.LC_OUTPUT_SCORES        // one per class; for two, one that is positive for the later
	Probabilities Output = C.LC_OUTPUT_PROBABILITIES // one per class, summing to 1
	Margins       Output = C.LC_OUTPUT_MARGINS       // f(x) for each function, before any voting or calibration
	Distances     Output = C.LC_OUTPUT_DISTANCES     // the signed distance to each function's hyperplane
	Confidence    Output = C.LC_OUTPUT_CONFIDENCE    // for LVQ, from 0 to 1
	Winner        Output = C.LC_OUTPUT_WINNER        // for LVQ, the index of the nearest prototype
	Projection    Output = C.LC_OUTPUT_PROJECTION    // for gmlvq, coordinates along the metric's directions
)

// AllCPUs, as a number of threads, allows one for every CPU.
const AllCPUs = 0

// OutputWidth returns the number of values per row, or 0 if the model does not give this output.
func (m *Model) OutputWidth(output Output) (int, error) {
	return query(m.handle(), func(model *C.lc_model_t) (int, error) { return width(model, output), nil })
}

func width(model *C.lc_model_t, output Output) int {
	return int(C.lc_model_output_width(model, narrow(int(output))))
}

// Predict computes an output for each row, on at most the given number of threads. A tagger takes
// a [Matrix] as one sequence.
func (m *Model) Predict(x Input, output Output, threads int) (Dense[float64], error) {
	return apply(m, x, func(model *C.lc_model_t, rows source) (Dense[float64], error) {
		return predictNew(model, rows, output, threads)
	})
}

// PredictInto is [Model.Predict] into the caller's slice, which needs room for rows x
// [Model.OutputWidth] values and must not overlap x. After a failure its contents are undefined.
func (m *Model) PredictInto(out []float64, x Input, output Output, threads int) error {
	_, err := apply(m, x, func(model *C.lc_model_t, rows source) (struct{}, error) {
		return struct{}{}, rows.predict(model, output, threads, out)
	})
	return err
}

// PredictLabels returns the label of each row's best class.
func (m *Model) PredictLabels(x Input, threads int) ([]string, error) {
	return apply(m, x, func(model *C.lc_model_t, rows source) ([]string, error) {
		classes := classNames(model)
		if classes == nil {
			return nil, fail(ErrArgument, "this model has no classes")
		}
		best, err := predictNew(model, rows, Prediction, threads)
		if err != nil {
			return nil, err
		}
		return convert(best.Values, func(class float64) string { return classes[int(class)] }), nil
	})
}

func predictNew(model *C.lc_model_t, rows source, output Output, threads int) (Dense[float64], error) {
	out, err := newDense(int(rows.shape.rows), width(model, output))
	if err != nil {
		return out, err
	}
	return out, rows.predict(model, output, threads, out.Values)
}

// apply runs a function on a model and rows, either of which another goroutine may be closing.
func apply[R any](m *Model, x Input, function func(*C.lc_model_t, source) (R, error)) (R, error) {
	return query(m.handle(), func(model *C.lc_model_t) (result R, err error) {
		rows, err := open(x, m.callbacks.kernel != nil)
		if err != nil {
			return result, err
		}
		defer rows.close()
		result, err = function(model, rows)
		m.callbacks.explain(err, ErrCallback)
		return result, err
	})
}
