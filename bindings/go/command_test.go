package linclass_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	lc "linclass"
)

// commandFor returns a function that runs the command, and gives the words that it prints.
func commandFor(t *testing.T) func(args ...string) []string {
	command := os.Getenv("LINCLASS")
	if command == "" {
		t.Skip("set LINCLASS to the path of the command")
	}
	return func(args ...string) []string {
		return strings.Fields(string(must(exec.Command(command, args...).Output())))
	}
}

func TestTheCommandAgrees(t *testing.T) {
	run := commandFor(t)
	x, _ := blobs(90)
	var text bytes.Buffer
	for i := range x.Rows {
		fmt.Fprintf(&text, "%d 1:%g 2:%g\n", i%3, x.At(i, 0), x.At(i, 1))
	}
	folder := t.TempDir()
	rows, ours, theirs := filepath.Join(folder, "rows"), filepath.Join(folder, "ours"), filepath.Join(folder, "theirs")
	check(os.WriteFile(rows, text.Bytes(), 0o600))

	model := fit(must(lc.ReadDataset(rows, nil)), "svm", lc.Options{"C": 10, "scale": "standard"})
	check(model.Save(ours))
	run("train", rows, "-m", "svm", "--C", "10", "--scale", "standard", "-o", theirs)
	want := must(model.PredictLabels(x, 1))
	wantEqual(t, run("predict", ours, rows), want...)
	wantEqual(t, must(must(lc.Load(theirs)).PredictLabels(x, 1)), want...)
}

// valueOf gives an option as a user would write it: a number, a bool or a word.
func valueOf(text string) any {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if flag, err := strconv.ParseBool(text); err == nil {
		return flag
	}
	return text
}

func TestEachOptionGivesTheCommandsBytes(t *testing.T) {
	const rows, cases = "../../tests/option_rows.svm", "../../tests/option_cases.txt"
	run, theirs := commandFor(t), filepath.Join(t.TempDir(), "model")
	data := must(lc.ReadDataset(rows, nil))
	for line := range strings.SplitSeq(string(must(os.ReadFile(cases))), "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		options, args := lc.Options{}, []string{"train", rows, "-o", theirs}
		for _, setting := range words[1:] {
			name, text, _ := strings.Cut(setting, "=")
			options[name], args = valueOf(text), append(args, "--"+setting)
		}
		for kind := range strings.SplitSeq(words[0], ",") {
			run(append(args, "-m", kind)...)
			var ours bytes.Buffer
			must(fit(data, kind, options).WriteTo(&ours))
			if !bytes.Equal(ours.Bytes(), must(os.ReadFile(theirs))) {
				t.Errorf("%s %v differs from the command's", kind, words[1:])
			}
		}
	}
}
