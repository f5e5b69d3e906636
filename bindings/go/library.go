// Package linclass trains and applies linear classifiers and kernel machines, through the C
// library of the same name.
//
// Wrap rows with [NewDataset] or read them with [ReadDataset], call [Fit], and then
// [Model.Predict] or [Model.Save]. [Tune] chooses options by cross-validation. Rows, columns
// and classes count from 0.
//
// A [Dataset] and a [Model] hold memory that the garbage collector does not see, so close them.
// Any number of goroutines may use either at once, except through the methods named Set.
//
// A panic in a callback is recovered, and the call returns it as a [PanicError]. A callback must
// not call runtime.Goexit, or keep the slices that it is given.
package linclass

// #cgo pkg-config: linclass
// #include <linclass.h>
import "C"

// Version returns the release of the C library, as "major.minor.patch".
func Version() string { return C.GoString(C.lc_version()) }

// InstructionSet names the vector loops in use: "baseline", "avx2" or "avx512".
func InstructionSet() string { return C.GoString(C.lc_instruction_set()) }

// BLASCore names the CPU that OpenBLAS chose its code for.
func BLASCore() string { return C.GoString(C.lc_blas_core()) }

// A Kind is a kind of model, such as "svm".
type Kind struct {
	Name, Help string
}

// Kinds lists the kinds of model that the library can fit.
func Kinds() []Kind {
	var kinds []Kind
	for i, name := range names(func(i C.int32_t) *C.char { return C.lc_kind_name(i) }) {
		kinds = append(kinds, Kind{name, C.GoString(C.lc_kind_help(C.int32_t(i)))})
	}
	return kinds
}
