package linclass

// #include <linclass.h>
import "C"

import "time"

// A Report is the scores of a [Search].
type Report struct {
	Metric string
	Cells  []Cell
	Best   int // the index of the best cell; of those with equal means, the first
}

// A Cell is one setting of the options, and how it did.
type Cell struct {
	Options    Options       // all of them, as strings
	Scores     []float64     // one for each fold; NaN where it is not defined
	Mean       float64       // of those that are defined; NaN if a fit failed
	Time       time.Duration // what its fits took
	StopReason StopReason    // the worst of its fits', or "" if one failed
	Failure    string        // the message of a fit that failed, or ""
}

func reportOf(search *C.lc_search_t) Report {
	report := Report{Metric: C.GoString(C.lc_search_metric(search)), Best: int(C.lc_search_best(search))}
	for cell := range C.lc_search_cells(search) {
		options := Options{}
		for _, option := range describe(C.lc_search_cell_params(search, cell)) {
			options[option.Name] = option.Value
		}
		scores := make([]float64, C.lc_search_folds(search))
		for fold := range scores {
			scores[fold] = float64(C.lc_search_score(search, cell, narrow(fold)))
		}
		report.Cells = append(report.Cells, Cell{
			Options:    options,
			Scores:     scores,
			Mean:       float64(C.lc_search_mean(search, cell)),
			Time:       time.Duration(float64(C.lc_search_seconds(search, cell)) * float64(time.Second)),
			StopReason: StopReason(C.GoString(C.lc_search_stop_reason(search, cell))),
			Failure:    C.GoString(C.lc_search_failure(search, cell)),
		})
	}
	return report
}
