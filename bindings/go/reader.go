package linclass

// #include <linclass.h>
import "C"

import (
	"context"
	"io"
	"runtime"
	"sync"
)

// A Reader reads a file in constant memory. A call gives [ErrBusy] while another is using it.
type Reader struct {
	owned *handle[*C.lc_reader_t]
	busy  sync.Mutex // not the handle's own, which Close would wait for during a fit
}

// OpenReader opens a file as [ReadDataset] does.
func OpenReader(path string, options Options) (*Reader, error) {
	return readFresh(path, options, openReader)
}

// OpenReader opens a file as [Model.ReadDataset] does. A table of several batches needs that.
func (m *Model) OpenReader(path string, options Options) (*Reader, error) {
	return readFor(m, path, options, openReader)
}

func openReader(path string, params *C.lc_params_t) (*Reader, error) {
	var reader *C.lc_reader_t
	err := callWith(path, func(path *C.char, e errorOut) C.lc_status_t {
		return C.lc_reader_open(path, params, &reader, e)
	})
	if err != nil {
		return nil, err
	}
	return &Reader{owned: newHandle(reader, func() { C.lc_reader_free(reader) })}, nil
}

// Close closes the file once the call that is using it returns. Later calls give [ErrClosed]. It
// may be repeated, and always returns nil.
func (r *Reader) Close() error {
	if r != nil {
		r.owned.close()
	}
	return nil
}

// alone gives a function the reader to itself.
func alone[R any](r *Reader, function func(*C.lc_reader_t) (R, error)) (none R, err error) {
	if r == nil {
		return none, ErrClosed
	}
	if !r.busy.TryLock() {
		return none, ErrBusy
	}
	defer r.busy.Unlock()
	return query(r.owned, function)
}

// Next returns the next rows, or io.EOF after the last. A batch ends once it has that many rows or
// takes about that many bytes; 0 is no limit. The first and the last may have no rows, and a
// sequence is never cut. Each has its own classes and, in svmlight text, its own width. A failure
// to read is final.
func (r *Reader) Next(rows, bytes int) (*Dataset, error) {
	return alone(r, func(reader *C.lc_reader_t) (*Dataset, error) {
		var batch *C.lc_dataset_t
		err := call(func(e errorOut) C.lc_status_t { return C.lc_reader_next(reader, widen(rows), widen(bytes), &batch, e) })
		if err != nil {
			return nil, err
		}
		if batch == nil {
			return nil, io.EOF
		}
		return adoptDataset(batch, new(runtime.Pinner)), nil
	})
}

// Rows returns the number of rows that have been read.
func (r *Reader) Rows() (int64, error) {
	return alone(r, func(reader *C.lc_reader_t) (int64, error) { return int64(C.lc_reader_rows(reader)), nil })
}

// Notes is as [Dataset.Notes], so far. Those that count cells come with the last batch.
func (r *Reader) Notes() ([]string, error) {
	return alone(r, func(reader *C.lc_reader_t) ([]string, error) {
		return names(func(i C.int32_t) *C.char { return C.lc_reader_note(reader, i) }), nil
	})
}

// FitStream is [Fit] for a linear perceptron, a model with solver=sgd, or LVQ by one of Kohonen's
// rules, on all the rows that r has left, within memory_mb. They are copied to a scratch file.
func FitStream(ctx context.Context, r *Reader, params Params) (*Model, error) {
	return fitStream(ctx, nil, r, params)
}

// ContinueStream is [Model.Continue] on rows that are read as by [FitStream].
func (m *Model) ContinueStream(ctx context.Context, r *Reader, params Params) (*Model, error) {
	return query(m.handle(), func(earlier *C.lc_model_t) (*Model, error) {
		return fitStream(ctx, earlier, r, m.inherit(earlier, params))
	})
}

func fitStream(ctx context.Context, earlier *C.lc_model_t, r *Reader, params Params) (*Model, error) {
	return alone(r, func(reader *C.lc_reader_t) (*Model, error) {
		return fit(ctx, params, Structure{}, func(j *job, e errorOut) C.lc_status_t {
			return C.lc_fit_stream(earlier, reader, j.params, j.result, e)
		})
	})
}
