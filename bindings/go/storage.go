package linclass

// #include <linclass.h>
import "C"

import (
	"bytes"
	"io"
	"unsafe"
)

// Save writes the model to path. It follows symbolic links, and keeps the owner and mode of an
// existing file. It is atomic, unless a rename cannot reproduce that file.
func (m *Model) Save(path string) error {
	return m.handle().use(func(model *C.lc_model_t) error {
		return callWith(path, func(path *C.char, e errorOut) C.lc_status_t {
			return C.lc_model_save(model, path, e)
		})
	})
}

// Load reads a model file.
func Load(path string) (*Model, error) {
	return loadWith(path, func(path *C.char, model **C.lc_model_t, e errorOut) C.lc_status_t {
		return C.lc_model_load(path, model, e)
	})
}

func loadWith(path string, load func(*C.char, **C.lc_model_t, errorOut) C.lc_status_t) (*Model, error) {
	var model *C.lc_model_t
	err := callWith(path, func(path *C.char, e errorOut) C.lc_status_t { return load(path, &model, e) })
	if err != nil {
		return nil, err
	}
	return adoptModel(model), nil
}

// WriteTo writes the bytes that [Model.Save] would. It implements io.WriterTo.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	encoded, err := query(m.handle(), func(model *C.lc_model_t) ([]byte, error) {
		encoded := make([]byte, C.lc_model_byte_count(model))
		return encoded, call(func(e errorOut) C.lc_status_t {
			return C.lc_model_to_bytes(model, unsafe.Pointer(first[byte](encoded)), length(encoded), e)
		})
	})
	if err != nil {
		return 0, err
	}
	written, err := bytes.NewReader(encoded).WriteTo(w)
	if err != nil {
		return written, &Error{ErrIO, "cannot write the model", err}
	}
	return written, nil
}

// ReadModel reads r to its end, and decodes it as one model.
func ReadModel(r io.Reader) (*Model, error) {
	encoded, err := io.ReadAll(r)
	if err != nil {
		return nil, &Error{ErrIO, "cannot read the model", err}
	}
	var model *C.lc_model_t
	err = call(func(e errorOut) C.lc_status_t {
		return C.lc_model_from_bytes(unsafe.Pointer(first[byte](encoded)), length(encoded), &model, e)
	})
	if err != nil {
		return nil, err
	}
	return adoptModel(model), nil
}
