// Timing prints the least seconds for a fit and for a prediction of the same rows.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"linclass"
)

const repeat = 250 * time.Millisecond

func printLeastSeconds[T any](work func() (T, error)) (result T) {
	least := time.Duration(math.MaxInt64)
	for first := time.Now(); time.Since(first) < repeat; {
		start := time.Now()
		result = must(work())
		least = min(least, time.Since(start))
	}
	must(fmt.Println(least.Seconds()))
	return result
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: timing KIND FILE")
	}
	rows := must(linclass.ReadDataset(os.Args[2], nil))
	model := printLeastSeconds(func() (*linclass.Model, error) {
		return linclass.Fit(context.Background(), rows, linclass.Params{Kind: os.Args[1]})
	})
	printLeastSeconds(func() (linclass.Dense[float64], error) {
		return model.Predict(rows, linclass.Prediction, linclass.AllCPUs)
	})
}
