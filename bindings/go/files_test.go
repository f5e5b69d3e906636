package linclass_test

import (
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	lc "linclass"
)

func TestTables(t *testing.T) {
	train := must(lc.ReadDataset(file(t, "id,size,hue,y\n1,1,red,a\n2,2,red,\n3,8,blue,b\n4,9,blue,b\n"), lc.Options{"ignore": "id"}))
	wantEqual(t, must(train.Labels()), "a", "", "b", "b")
	model := fit(train, "logistic", nil)
	wantEqual(t, must(train.ColumnNames()), "size", "hue=blue", "hue=red")
	wantEqual(t, must(model.ColumnNames()), must(train.ColumnNames())...)
	wantEqual(t, must(model.TableColumns()), []lc.TableColumn{
		{Name: "id", Role: "ignored"}, {Name: "size", Role: "number"},
		{Name: "hue", Role: "category"}, {Name: "y", Role: "label"},
	}...)

	test := must(model.ReadDataset(file(t, "hue,size\nblue,9\ngreen,-20\n"), nil))
	wantEqual(t, must(model.PredictLabels(test, 1)), "b", "a")
	wantEqual(t, must(test.Labels()))
	notes := must(test.Notes())
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, "warning: ") }) {
		t.Errorf("no warning of the new category in %q", notes)
	}
	wantError(t, errorOf(lc.Concatenate(train)), lc.ErrData)
}

func TestConcatenate(t *testing.T) {
	a, b := labelled(matrix(2, 1, 2), 5), labelled(matrix(2, 3, 4, 5, 6), 4, 5)
	whole := must(lc.Concatenate(a, b, a))
	check(b.SetIntegerLabels([]int{0, 0}))
	check(a.Close())
	wantEqual(t, must(whole.CSR()).Values, 1, 2, 3, 4, 5, 6, 1, 2)
	wantEqual(t, must(whole.Labels()), "5", "4", "5", "5")
	wantEqual(t, []int{must(must(lc.Concatenate()).Shape()).Rows}, 0)
	wantError(t, errorOf(lc.Concatenate(b, a)), lc.ErrClosed)
	check(b.SetIntegerLabels([]int{0, 1})) // the failed call no longer holds it
}

func TestImport(t *testing.T) {
	path := file(t, "svm_type epsilon_svr\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 1\nrho -1\nSV\n2 1:3\n")
	model := must(lc.Import(path, 2))
	wantNear(t, 1e-6, must(model.Predict(matrix(2, 3, 0, 3, 2), lc.Prediction, 1)).Values, 3, 1+2*math.Exp(-2))
	info := must(must(lc.Import(path, 0)).Info())
	wantEqual[any](t, []any{info.Columns, info.StopReason}, 1, lc.Imported)
	wantError(t, errorOf(lc.Import(file(t, "svm_type c_svc\n"), 0)), lc.ErrFormat)
}

func TestExport(t *testing.T) {
	data, path := labelled(matrix(1, 0, 1, 2, 3, 4, 5), 1, 1, 2, 2, 3, 3), file(t, "")
	for _, c := range []struct {
		kind, opening string
		format        lc.Format
		differs       bool
	}{{"svm", "svm_type", lc.LIBSVM, true}, {"linear-svm", "solver_type", lc.LIBLINEAR, false}} {
		model := fit(data, c.kind, nil)
		caveat := must(model.Export(path, c.format))
		wantEqual[any](t, []any{strings.Fields(string(must(os.ReadFile(path))))[0], caveat != ""}, c.opening, c.differs)
		wantEqual(t, must(must(lc.Import(path, 1)).PredictLabels(data, 1)), must(model.PredictLabels(data, 1))...)
	}
	wantError(t, errorOf(fit(data, "svm", nil).Export(path, lc.LIBLINEAR)), lc.ErrArgument)
}

func TestBatches(t *testing.T) {
	reader := must(lc.OpenReader(file(t, "1 1:1\n0 2:1\n1 3:1\n"), nil))
	first, second := must(reader.Next(2, 0)), must(reader.Next(0, 0))
	wantError(t, errorOf(reader.Next(0, 0)), io.EOF)
	wantEqual(t, []int64{must(reader.Rows())}, 3)
	check(reader.Close())
	wantError(t, errorOf(reader.Next(0, 0)), lc.ErrClosed)
	wantEqual(t, append(must(first.Labels()), must(second.Labels())...), "1", "0", "1")

	path := file(t, "size,y\n1,a\n2,b\n")
	table := must(lc.OpenReader(path, nil))
	must(table.Next(0, 0))
	wantEqual(t, must(table.Notes()), must(must(lc.ReadDataset(path, nil)).Notes())...)
}

// The rows are orthogonal, so each is a mistake once, in any order.
func TestFitStream(t *testing.T) {
	reader := must(lc.OpenReader(file(t, "1 1:1\n0 2:1\n1 3:1\n"), nil))
	first := must(lc.FitStream(background, reader, lc.Params{
		Kind:    "perceptron",
		Options: lc.Options{"variant": "plain", "fit_intercept": false},
		Progress: func(lc.Progress) error {
			wantError(t, errorOf(reader.Next(0, 0)), lc.ErrBusy)
			return reader.Close()
		},
	}))
	wantError(t, errorOf(reader.Rows()), lc.ErrClosed)
	later := must(first.ContinueStream(background, must(first.OpenReader(file(t, "0 1:3\n"), nil)), lc.Params{}))
	wantEqual(t, array(later, "weights"), -2, -1, 1)
}
