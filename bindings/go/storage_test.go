package linclass_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	lc "linclass"
)

func TestStreamsAndFiles(t *testing.T) {
	_, data := blobs(20)
	model, path := fit(data, "svm", nil), filepath.Join(t.TempDir(), "model.lcm")
	wantError(t, errorOf(lc.Load(path)), lc.ErrIO)
	check(model.Save(path))
	var stream bytes.Buffer
	must(model.WriteTo(&stream))
	wantEqual(t, stream.Bytes(), must(os.ReadFile(path))...)
	for _, size := range []int{0, stream.Len() - 1} {
		wantError(t, errorOf(lc.ReadModel(bytes.NewReader(stream.Bytes()[:size]))), lc.ErrFormat)
	}
	wantError(t, errorOf(lc.ReadModel(iotest.ErrReader(io.ErrNoProgress))), lc.ErrIO, io.ErrNoProgress)
	reader, writer := io.Pipe()
	reader.Close()
	wantError(t, errorOf(model.WriteTo(writer)), lc.ErrIO, io.ErrClosedPipe)
}

func TestNamedColumns(t *testing.T) {
	path := file(t, "N\tcat\nV\truns\n\n")
	model := fit(must(lc.ReadDataset(path, lc.Options{"format": "crfsuite"})), "tagger", nil)
	wantEqual(t, must(model.ColumnNames()), "cat", "runs")
	wantEqual(t, must(model.PredictLabels(must(model.ReadDataset(path, nil)), 1)), "N", "V")
}
