package linclass_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	lc "linclass"
)

var tight = lc.Options{"tol": 1e-12}

// pair fits with two workers, each of which hangs up when its fit returns. The second has its own
// context, and calls its hook before each sum.
func pair(ctx context.Context, parts [2]*lc.Dataset, hook func()) (models [2]*lc.Model, errs [2]error) {
	sent := [2]chan []float64{make(chan []float64, 2), make(chan []float64, 2)}
	work := func(ctx context.Context, i int, hook func()) {
		defer close(sent[i])
		sum := func(values []float64) error {
			hook()
			sent[i] <- slices.Clone(values)
			theirs, open := <-sent[1-i]
			if !open {
				return io.ErrClosedPipe
			}
			for k := range values {
				values[k] += theirs[k]
			}
			return nil
		}
		params := lc.Params{Kind: "logistic", Options: tight, Workers: &lc.Workers{Rank: i, Size: 2, Sum: sum}}
		models[i], errs[i] = lc.Fit(ctx, parts[i], params)
	}
	var first sync.WaitGroup
	first.Go(func() {
		work(background, 0, func() {})
	})
	work(ctx, 1, hook)
	first.Wait()
	return models, errs
}

func shards() [2]*lc.Dataset {
	_, data := blobs(40)
	return [2]*lc.Dataset{data, labelled(matrix(2, 3, -1, -2, 4), 0, 0)}
}

func TestWorkersGetTheLoneModel(t *testing.T) {
	parts := shards()
	models, errs := pair(background, parts, func() {})
	check(errors.Join(errs[:]...))
	lone := fit(must(lc.Concatenate(parts[:]...)), "logistic", tight)
	wantNear(t, 1e-4, array(models[0], "weights"), array(lone, "weights")...)
	wantEqual(t, array(models[1], "weights"), array(models[0], "weights")...)
}

func TestOneWorkersContextCancelsBoth(t *testing.T) {
	ctx, cancel := context.WithCancel(background)
	cancel()
	_, errs := pair(ctx, shards(), func() {})
	wantError(t, errs[0], lc.ErrCancelled)
	wantError(t, errs[1], lc.ErrCancelled, context.Canceled)
}

func TestAPanicInASum(t *testing.T) {
	_, errs := pair(background, shards(), func() { panic("sum") })
	wantError(t, errs[0], lc.ErrCallback, io.ErrClosedPipe)
	var recovered *lc.PanicError
	if !errors.As(errs[1], &recovered) || recovered.Value != "sum" {
		t.Errorf("got %v, want the panic", errs[1])
	}
}

func TestWorkersAreChecked(t *testing.T) {
	for _, workers := range []*lc.Workers{{Size: 2}, {Rank: 2, Size: 2, Sum: func([]float64) error { return nil }}} {
		wantError(t, errorOf(lc.Fit(background, shards()[0], lc.Params{Kind: "logistic", Workers: workers})), lc.ErrArgument)
	}
}

func TestAFailureBeforeTheFitReachesEveryWorker(t *testing.T) {
	parts := shards()
	fitWith := func(data *lc.Dataset, kind string, options lc.Options) func(*lc.Workers) error {
		return func(workers *lc.Workers) error {
			return errorOf(lc.Fit(background, data, lc.Params{Kind: kind, Options: options, Workers: workers}))
		}
	}
	for name, test := range map[string]struct {
		failEarly func(*lc.Workers) error
		expected  lc.Status
	}{
		"invalid option": {fitWith(parts[1], "logistic", lc.Options{"C": -1}), lc.ErrOption},
		"unknown kind":   {fitWith(parts[1], "forest", nil), lc.ErrOption},
		"nil dataset":    {fitWith(nil, "logistic", nil), lc.ErrArgument},
		"abort":          {func(workers *lc.Workers) error { return workers.Abort(io.ErrUnexpectedEOF) }, lc.ErrData},
	} {
		t.Run(name, func(t *testing.T) {
			workers := connectWorkers()
			var errs [2]error
			var group sync.WaitGroup
			group.Go(func() { errs[0] = fitWith(parts[0], "logistic", nil)(workers[0]) })
			errs[1] = test.failEarly(workers[1])
			group.Wait()
			wantError(t, errs[0], test.expected)
			wantError(t, errs[1], test.expected)
			if errs[0].Error() != errs[1].Error() {
				t.Errorf("got %q and %q, expected the same message", errs[0], errs[1])
			}
		})
	}
}

// connectWorkers returns two workers whose sums block until both have called them.
func connectWorkers() (workers [2]*lc.Workers) {
	channels := [2]chan []float64{make(chan []float64, 2), make(chan []float64, 2)}
	for rank := range workers {
		workers[rank] = &lc.Workers{Rank: rank, Size: 2, Sum: func(values []float64) error {
			channels[rank] <- slices.Clone(values)
			for i, value := range <-channels[1-rank] {
				values[i] += value
			}
			return nil
		}}
	}
	return workers
}
