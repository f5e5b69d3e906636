package linclass

// #include <linclass.h>
import "C"

// A Format is another program's model file.
type Format string

// The formats that [Model.Export] writes.
const (
	LIBSVM    Format = "libsvm"
	LIBLINEAR Format = "liblinear"
)

// Import reads a model of LIBSVM or LIBLINEAR, gzipped or not, which then predicts as that program
// does. LIBSVM's file has no width, so columns gives that of the matrices to be predicted; 0 takes
// the highest index in the file.
func Import(path string, columns int) (*Model, error) {
	return loadWith(path, func(path *C.char, model **C.lc_model_t, e errorOut) C.lc_status_t {
		return C.lc_model_import(path, widen(columns), model, e)
	})
}

// Export writes the model for another program, as [Model.Save] writes, or gives [ErrArgument] and
// the reason that the format cannot hold it. The caveat is a sentence on where that program's
// answers will differ, or "" if nowhere.
func (m *Model) Export(path string, format Format) (caveat string, err error) {
	return query(m.handle(), func(model *C.lc_model_t) (string, error) {
		texts, err := cStrings(path, string(format))
		if err != nil {
			return "", err
		}
		var sentence *C.char
		err = call(func(e errorOut) C.lc_status_t { return C.lc_model_export(model, texts[0], texts[1], &sentence, e) })
		return C.GoString(sentence), err
	})
}
