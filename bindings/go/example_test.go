package linclass_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"linclass"
)

func Example() {
	data, err := linclass.NewDataset(linclass.Dense[float32]{
		Values: []float32{0, 0, 1, 1, 0, 1, 1, 0}, Rows: 4, Columns: 2,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer data.Close()
	if err := data.SetStringLabels([]string{"same", "same", "differ", "differ"}); err != nil {
		log.Fatal(err)
	}

	params := linclass.Params{Kind: "svm", Options: linclass.Options{"C": 10}}
	model, err := linclass.Fit(context.Background(), data, params)
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	rows := linclass.Dense[float64]{Values: []float64{0.9, 0.1, 0.9, 0.8}, Rows: 2, Columns: 2}
	fmt.Println(model.PredictLabels(rows, linclass.AllCPUs))
	// Output: [differ same] <nil>
}

func ExampleKindOptions() {
	options, err := linclass.KindOptions("perceptron")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(options[0].Name, options[0].Words)
	// Output: variant [averaged plain voted]
}

func ExampleStatus() {
	_, err := linclass.Load("no such file")
	fmt.Println(errors.Is(err, linclass.ErrIO))
	// Output: true
}
