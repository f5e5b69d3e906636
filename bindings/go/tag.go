package linclass

// #include <linclass.h>
import "C"

// MaxPaths is the most labellings that [Model.Tag] gives for a sequence.
const MaxPaths = 1000

// Tagging is the best labellings of each sequence, best first. Where a sequence has too few, the
// rest have the class -1 and score minus infinity.
type Tagging struct {
	Classes []int          // rows x paths, row by row
	Scores  Dense[float64] // sequences x paths
}

// Tag returns a tagger's best paths through each sequence. Pins is nil, or has for each row the
// class that it must get, or -1 to leave it free.
func (m *Model) Tag(data *Dataset, pins []int, paths, threads int) (Tagging, error) {
	if paths < 1 || paths > MaxPaths {
		return Tagging{}, fail(ErrArgument, "the number of paths must be from 1 to %d, not %d", MaxPaths, paths)
	}
	return apply(m, data, func(model *C.lc_model_t, s source) (Tagging, error) {
		dataset, rows := s.dataset.pointer, int(s.shape.rows)
		var pinned *C.int32_t
		if pins != nil {
			if len(pins) != rows {
				return Tagging{}, fail(ErrArgument, "there are %d pins for %d rows", len(pins), rows)
			}
			pinned = first[C.int32_t](convert(pins, narrow))
		}
		classes, err := allocate[C.int32_t](rows, paths)
		if err != nil {
			return Tagging{}, err
		}
		scores, err := newDense(int(C.lc_dataset_sequences(dataset)), paths)
		if err != nil {
			return Tagging{}, err
		}
		err = call(func(e errorOut) C.lc_status_t {
			return C.lc_tag(model, dataset, pinned, narrow(paths), narrow(threads),
				first[C.int32_t](classes), first[C.double](scores.Values), length(classes), e)
		})
		return Tagging{ints(classes), scores}, err
	})
}
