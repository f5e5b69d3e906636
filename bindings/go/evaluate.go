package linclass

// #include <linclass.h>
import "C"

import "slices"

// Metrics are values by name. One that is not defined for the model or the rows is absent.
type Metrics map[string]float64

// An Evaluation is how a model did on labelled rows.
type Evaluation struct {
	// Metrics are accuracy, balanced_accuracy, f1, mcc, auc and log_loss; or rmse, mae and r2. For a
	// tagger, sequence_accuracy, chunk_precision, chunk_recall and chunk_f1 replace auc and log_loss.
	Metrics Metrics
	// Classes are the model's, and then any other labels of the rows.
	Classes []ClassMetrics
	// Confusion.At(i, j) is the weight of the rows of Classes[i] that were given Classes[j]. It has
	// no rows for regression, or past 2,000 classes.
	Confusion Dense[float64]
}

// ClassMetrics are how a model did on one class. A value that is not defined is NaN.
type ClassMetrics struct {
	Name                  string
	Precision, Recall, F1 float64
	Support               float64 // the weight of its rows
}

// Evaluate scores the model on labelled rows, by their weights if they have any.
func (m *Model) Evaluate(data *Dataset, threads int) (Evaluation, error) {
	return measure(m, data, evaluationOf, func(model *C.lc_model_t, dataset *C.lc_dataset_t, out **C.lc_metrics_t, e errorOut) C.lc_status_t {
		return C.lc_evaluate(model, dataset, narrow(threads), out, e)
	})
}

// EvaluateLosses returns the mean of each loss, such as hinge_loss, at a two-class model's scores.
func (m *Model) EvaluateLosses(data *Dataset, threads int) (Metrics, error) {
	return measure(m, data, metricsOf, func(model *C.lc_model_t, dataset *C.lc_dataset_t, out **C.lc_metrics_t, e errorOut) C.lc_status_t {
		return C.lc_evaluate_losses(model, dataset, narrow(threads), out, e)
	})
}

type measurer func(*C.lc_model_t, *C.lc_dataset_t, **C.lc_metrics_t, errorOut) C.lc_status_t

func measure[R any](m *Model, data *Dataset, read func(*C.lc_metrics_t) R, function measurer) (R, error) {
	return apply(m, data, func(model *C.lc_model_t, rows source) (result R, err error) {
		var measured *C.lc_metrics_t
		err = call(func(e errorOut) C.lc_status_t { return function(model, rows.dataset.pointer, &measured, e) })
		if err != nil {
			return result, err
		}
		defer C.lc_metrics_free(measured)
		return read(measured), nil
	})
}

func metricsOf(measured *C.lc_metrics_t) Metrics {
	metrics := Metrics{}
	for i, name := range names(func(i C.int32_t) *C.char { return C.lc_metrics_name(measured, i) }) {
		metrics[name] = float64(C.lc_metrics_value(measured, C.lc_metrics_name(measured, narrow(i))))
	}
	return metrics
}

func evaluationOf(measured *C.lc_metrics_t) Evaluation {
	evaluation := Evaluation{Metrics: metricsOf(measured)}
	for i, name := range names(func(i C.int32_t) *C.char { return C.lc_metrics_class_name(measured, i) }) {
		value := func(name string) float64 {
			return float64(C.lc_metrics_class_value(measured, narrow(i), first[C.char]([]byte(name+"\x00"))))
		}
		class := ClassMetrics{name, value("precision"), value("recall"), value("f1"), value("support")}
		evaluation.Classes = append(evaluation.Classes, class)
	}
	if weights := C.lc_metrics_confusion(measured); weights != nil {
		count := widen(len(evaluation.Classes))
		evaluation.Confusion = view(weights, count, count)
		evaluation.Confusion.Values = slices.Clone(evaluation.Confusion.Values)
	}
	return evaluation
}
