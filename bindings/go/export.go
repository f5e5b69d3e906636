package linclass

// #include <linclass.h>
import "C"

// Shape is the size of a dataset.
type Shape struct {
	Rows, Columns int
	Entries       int // the values that are stored
}

// Shape returns the dataset's size.
func (d *Dataset) Shape() (Shape, error) {
	return query(d.handle(), func(dataset *C.lc_dataset_t) (Shape, error) { return shapeOf(dataset), nil })
}

func shapeOf(dataset *C.lc_dataset_t) Shape {
	return Shape{
		Rows:    int(C.lc_dataset_rows(dataset)),
		Columns: int(C.lc_dataset_columns(dataset)),
		Entries: int(C.lc_dataset_entries(dataset)),
	}
}

// Notes returns what the reader decided, skipped or filled in. A note on a likely mistake starts
// with "warning: ". It may quote the file, control characters included.
func (d *Dataset) Notes() ([]string, error) {
	return query(d.handle(), func(dataset *C.lc_dataset_t) ([]string, error) {
		return names(func(i C.int32_t) *C.char { return C.lc_dataset_note(dataset, i) }), nil
	})
}

// ColumnNames is as [Model.ColumnNames].
func (d *Dataset) ColumnNames() ([]string, error) {
	return query(d.handle(), func(dataset *C.lc_dataset_t) ([]string, error) {
		return names(func(i C.int64_t) *C.char { return C.lc_dataset_column_name(dataset, i) }), nil
	})
}

// Labels returns each row's class as text, with "" where a table has none; or nil if no row has one.
func (d *Dataset) Labels() ([]string, error) {
	return query(d.handle(), func(dataset *C.lc_dataset_t) (labels []string, _ error) {
		rows := C.lc_dataset_rows(dataset)
		for row := range rows {
			if label := C.lc_dataset_label(dataset, row); label != nil {
				if labels == nil {
					labels = make([]string, rows)
				}
				labels[row] = C.GoString(label)
			}
		}
		return labels, nil
	})
}

// Targets returns a copy of the targets, or of labels that are numbers, row by row, with NaN where
// a table has none.
func (d *Dataset) Targets() (Dense[float64], error) {
	return query(d.handle(), func(dataset *C.lc_dataset_t) (Dense[float64], error) {
		targets, err := newDense(shapeOf(dataset).Rows, int(C.lc_dataset_target_width(dataset)))
		if err != nil {
			return targets, err
		}
		return targets, call(func(e errorOut) C.lc_status_t {
			return C.lc_dataset_export_targets(dataset, first[C.double](targets.Values), length(targets.Values), e)
		})
	})
}

// SequenceLengths returns the length of each sequence.
func (d *Dataset) SequenceLengths() ([]int, error) {
	return query(d.handle(), func(dataset *C.lc_dataset_t) ([]int, error) {
		lengths := make([]int, C.lc_dataset_sequences(dataset))
		for i := range lengths {
			lengths[i] = int(C.lc_dataset_sequence_length(dataset, widen(i)))
		}
		return lengths, nil
	})
}

// CSR returns a copy of the rows.
func (d *Dataset) CSR() (CSR[float64, int], error) { return query(d.handle(), exportCSR) }

func exportCSR(dataset *C.lc_dataset_t) (CSR[float64, int], error) {
	shape := shapeOf(dataset)
	values, indices := make([]float64, shape.Entries), make([]C.int32_t, shape.Entries)
	starts := make([]C.int64_t, shape.Rows+1)
	err := call(func(e errorOut) C.lc_status_t {
		return C.lc_dataset_export_csr(dataset, first[C.double](values), first[C.int32_t](indices),
			&starts[0], length(values), e)
	})
	end := starts[shape.Rows]
	return CSR[float64, int]{values[:end], ints(indices[:end]), ints(starts), shape.Columns}, err
}
