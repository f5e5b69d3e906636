package linclass_test

import (
	"math"
	"testing"

	lc "linclass"
)

// makeOrthogonalDataset has two orthogonal columns of mean 0 and variance 1, with
// y = 1 + 3 x1 - 2 x2. The lasso's weights are then (3, -2), soft-thresholded by alpha.
func makeOrthogonalDataset() *lc.Dataset {
	data := must(lc.NewDataset(matrix(2, 1, 1, 1, -1, -1, 1, -1, -1)))
	check(data.SetTargets([]float64{2, 6, -4, 0}, 1))
	return data
}

func TestElasticNetSoftThresholdsAndShrinks(t *testing.T) {
	data := makeOrthogonalDataset()
	wantNear(t, 1e-4, array(fit(data, "elastic-net", lc.Options{"alpha": 2}), "weights"), 1, -0.5)
	positive := fit(data, "elastic-net", lc.Options{"alpha": 2, "positive": true})
	wantNear(t, 1e-4, array(positive, "weights"), 1, 0)
}

func TestSquaredLinearSVRWithoutEpsilonIsRidge(t *testing.T) {
	options := lc.Options{"loss": "squared_epsilon_insensitive", "epsilon": 0, "C": 0.125}
	wantNear(t, 1e-4, array(fit(makeOrthogonalDataset(), "linear-svr", options), "weights"), 1.5, -1)
}

func TestOnlyLinearFitsHaveAGapBoundAndAPlan(t *testing.T) {
	_, data := blobs(60)
	linear, lvq := fit(data, "logistic", nil), fit(data, "lvq", nil)
	wantNear(t, 1e-3, []float64{must(linear.GapBound())}, 0)
	if must(linear.Plan()) == "" {
		t.Error("logistic has no plan")
	}
	if bound, plan := must(lvq.GapBound()), must(lvq.Plan()); !math.IsNaN(bound) || plan != "" {
		t.Errorf("lvq has gap bound %v and plan %q; expected neither", bound, plan)
	}
}

func TestSeparableClassesWithoutAPenaltyStopAsSeparated(t *testing.T) {
	model := fit(labelled(matrix(1, 0, 1, 2, 3), 0, 0, 1, 1), "logistic", lc.Options{"penalty": "none"})
	wantEqual(t, []lc.StopReason{must(model.Info()).StopReason}, lc.Separated)
}
