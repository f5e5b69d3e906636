// Letters trains an SVM on one file and scores it on another. Ctrl-C cancels the fit.
//
//	go run ./examples/letters ../../data/letter-train.svm.gz ../../data/letter-test.svm.gz
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"linclass"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: letters TRAIN TEST")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(trainPath, testPath string) error {
	train, err := linclass.ReadDataset(trainPath, nil)
	if err != nil {
		return err
	}
	defer train.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	model, err := linclass.Fit(ctx, train, linclass.Params{
		Kind:    "svm",
		Options: linclass.Options{"C": 10, "scale": "standard"},
	})
	stop()
	if err != nil {
		return err
	}
	defer model.Close()

	test, err := model.ReadDataset(testPath, nil)
	if err != nil {
		return err
	}
	defer test.Close()
	evaluation, err := model.Evaluate(test, linclass.AllCPUs)
	if err != nil {
		return err
	}
	fmt.Printf("accuracy %.4f\n", evaluation.Metrics["accuracy"])
	return nil
}
