package linclass_test

import (
	"context"
	"errors"
	"math"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"testing"

	lc "linclass"
)

var background = context.Background()

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("got the error %v, want %v", err, target)
		}
	}
}

func wantEqual[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantNear(t *testing.T, tolerance float64, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// file writes a temporary file, and returns its path.
func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func matrix(columns int, values ...float64) lc.Dense[float64] {
	return lc.Dense[float64]{Values: values, Rows: len(values) / columns, Columns: columns}
}

func labelled(x lc.Matrix, labels ...int) *lc.Dataset {
	data := must(lc.NewDataset(x))
	check(data.SetIntegerLabels(labels))
	return data
}

// blobs makes two overlapping classes in the plane.
func blobs(rows int) (lc.Dense[float64], *lc.Dataset) {
	random := rand.New(rand.NewSource(1))
	x, labels := matrix(2, make([]float64, 2*rows)...), make([]int, rows)
	for i := range x.Values {
		labels[i/2] = i / 2 % 2
		x.Values[i] = random.NormFloat64() + float64(labels[i/2])
	}
	return x, labelled(x, labels...)
}

func fit(data *lc.Dataset, kind string, options lc.Options) *lc.Model {
	return must(lc.Fit(background, data, lc.Params{Kind: kind, Options: options}))
}

// endless takes steps so small that only cancelling ends the fit.
func endless(progress func(lc.Progress) error) lc.Params {
	options := lc.Options{"solver": "gd", "learning_rate": 1e-9, "tol": 0, "max_iter": 1e15}
	return lc.Params{Kind: "logistic", Options: options, Progress: progress}
}

func array(model *lc.Model, name string) []float64 { return must(model.Array(name)).Values }

func scores(model *lc.Model, x lc.Input) []float64 {
	return must(model.Predict(x, lc.Scores, lc.AllCPUs)).Values
}

func dot(a, b lc.Dense[float64], out []float64) error {
	for i := range a.Rows {
		for j := range b.Rows {
			out[i*b.Rows+j] = a.At(i, 0)*b.At(j, 0) + a.At(i, 1)*b.At(j, 1)
		}
	}
	return nil
}
