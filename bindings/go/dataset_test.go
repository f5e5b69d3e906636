package linclass_test

import (
	"math"
	"runtime"
	"testing"

	lc "linclass"
)

func TestEveryLayoutHoldsTheSameRows(t *testing.T) {
	// The rows are (1, 0), (0, 2) and (3, 4), and the targets 2a - b + 5.
	beside := &struct {
		name   *string
		values [6]float64
	}{new(string), [6]float64{1, 0, 0, 2, 3, 4}}
	for name, x := range map[string]lc.Matrix{
		"in a struct": matrix(2, beside.values[:]...),
		"padded":      lc.Dense[float32]{Values: []float32{1, 0, 9, 0, 2, 9, 3, 4}, Rows: 3, Columns: 2, Stride: 3},
		"by column":   lc.Dense[float64]{Values: []float64{1, 0, 3, 0, 2, 4}, Rows: 3, Columns: 2, ColumnMajor: true},
		"csr 32":      lc.CSR[float32, int32]{Values: []float32{1, 2, 3, 4}, Indices: []int32{0, 1, 0, 1}, Starts: []int32{0, 1, 2, 4}, Columns: 2},
		"csr 64":      lc.CSR[float64, int]{Values: []float64{9, 1, 2, 4, 3}, Indices: []int{0, 0, 1, 1, 0}, Starts: []int{1, 2, 3, 5}, Columns: 2},
	} {
		t.Run(name, func(t *testing.T) {
			data := must(lc.NewDataset(x))
			defer data.Close()
			check(data.SetTargets([]float64{7, 3, 7}, 1))
			runtime.GC()
			model := fit(data, "ridge", lc.Options{"alpha": 0.0})
			wantNear(t, 1e-5, array(model, "weights"), 2, -1)
			for _, rows := range []lc.Input{x, data, must(data.CSR())} {
				wantNear(t, 1e-5, must(model.Predict(rows, lc.Prediction, 1)).Values, 7, 3, 7)
			}
		})
	}
}

func TestMatricesOutOfBoundsAreRefused(t *testing.T) {
	_, data := blobs(10)
	model, four := fit(data, "logistic", nil), make([]float64, 4)
	sparse := func(indices []int, starts ...int) lc.Matrix {
		return lc.CSR[float64, int]{Values: four[:2], Indices: indices, Starts: starts, Columns: 2}
	}
	for i, x := range []lc.Matrix{
		nil,
		lc.Dense[float64]{Values: four, Rows: 3, Columns: 2},
		lc.Dense[float64]{Values: four, Rows: -2, Columns: -2},
		lc.Dense[float64]{Values: four, Rows: math.MaxInt, Columns: 2},
		lc.Dense[float64]{Values: four, Rows: math.MaxInt},
		lc.Dense[float64]{Values: four, Rows: 2, Columns: 2, Stride: 3},
		lc.Dense[float64]{Values: four, Rows: 2, Columns: 2, Stride: -2},
		lc.Dense[float64]{Values: four, Rows: 3, Columns: 2, Stride: math.MaxInt},
		lc.Dense[float64]{Values: four, Rows: 3, Columns: 2, ColumnMajor: true},
		sparse([]int{0, 1}),
		sparse([]int{0}, 0, 2),
		sparse([]int{0, 1}, 0, 2, 4),
		sparse([]int{0, 1}, 0, 2, 4, 2),
		sparse([]int{0, 1}, -1, 1),
		sparse([]int{0, 2}, 0, 2),
		sparse([]int{-1, 0}, 0, 2),
	} {
		if errorOf(lc.NewDataset(x)) == nil || errorOf(model.Predict(x, lc.Scores, 1)) == nil {
			t.Errorf("matrix %d was accepted", i)
		}
	}
	wantError(t, model.PredictInto(four, data, lc.Scores, 1), lc.ErrArgument)
	wantError(t, errorOf(lc.NewDataset(matrix(1, math.NaN()))), lc.ErrData)
	wantEqual(t, scores(model, matrix(2)))
}

func TestChangedIndicesDoNotReachTheLibrary(t *testing.T) {
	x := lc.CSR[float64, int]{Values: []float64{1}, Indices: []int{0}, Starts: []int{0, 1}, Columns: 1}
	data := must(lc.NewDataset(x))
	x.Indices[0], x.Starts[1] = 1<<30, 1<<30
	wantEqual(t, must(data.CSR()).Indices, 0)
}

func TestWhatIsSetComesBack(t *testing.T) {
	data := must(lc.NewDataset(matrix(1, 1, 2)))
	wantEqual(t, []lc.Shape{must(data.Shape())}, lc.Shape{Rows: 2, Columns: 1, Entries: 2})
	wantError(t, errorOf(data.Targets()), lc.ErrData)
	check(data.SetStringLabels([]string{"é", "a"}))
	wantEqual(t, must(data.Labels()), "é", "a")
	check(data.SetSequences([]int{1, 1}))
	wantEqual(t, must(data.SequenceLengths()), 1, 1)
	check(data.SetTargets([]float64{1, 2, 3, 4, 5, 6}, 3))
	targets := must(data.Targets())
	wantEqual(t, append(targets.Values, targets.At(1, 0)), 1, 2, 3, 4, 5, 6, 4)

	for _, err := range []error{
		data.SetIntegerLabels(nil),
		data.SetStringLabels(nil),
		data.SetStringLabels([]string{"a", "a\x00b"}),
		data.SetTargets([]float64{1, 2}, 2),
		data.SetTargets([]float64{1, 2}, 0),
		data.SetWeights([]float64{1}),
		data.SetSequences([]int{3}),
	} {
		wantError(t, err, lc.ErrArgument)
	}
}
