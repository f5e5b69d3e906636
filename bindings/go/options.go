package linclass

// #include <linclass.h>
import "C"

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Options are values by name, such as Options{"C": 10, "scale": "standard"}. A value is a string,
// a bool, a number, or a time.Duration for seconds. The library checks the names and values: see
// [KindOptions].
type Options map[string]any

// An Option describes one entry of the library's table of options.
type Option struct {
	Name    string
	Value   string   // the present value, in a form that Options takes
	Default string   // in the same form
	Type    string   // "boolean", "integer", "real", "choice" or "text"
	Words   []string // the words that it takes; may be empty
	Range   string   // the numbers that it takes, such as "(0, inf]"; may be empty
	Help    string
}

// KindOptions describes the options of a kind of model.
func KindOptions(kind string) ([]Option, error) { return describeNew(newParams(kind)) }

// ReaderOptions describes the options of [ReadDataset].
func ReaderOptions() ([]Option, error) { return describeNew(newReaderParams()) }

// SearchOptions describes the options of a [Search].
func SearchOptions() ([]Option, error) { return describeNew(newSearchParams()) }

// Options describes the options that the model was trained with.
func (m *Model) Options() ([]Option, error) {
	return query(m.handle(), func(model *C.lc_model_t) ([]Option, error) {
		return describe(C.lc_model_params(model)), nil
	})
}

func newParams(kind string) (params *C.lc_params_t, err error) {
	err = callWith(kind, func(kind *C.char, e errorOut) C.lc_status_t {
		return C.lc_params_new(kind, &params, e)
	})
	return params, err
}

func newReaderParams() (params *C.lc_params_t, err error) {
	err = call(func(e errorOut) C.lc_status_t { return C.lc_params_new_reader(&params, e) })
	return params, err
}

func newSearchParams() (params *C.lc_params_t, err error) {
	err = call(func(e errorOut) C.lc_status_t { return C.lc_params_new_search(&params, e) })
	return params, err
}

func describeNew(params *C.lc_params_t, err error) ([]Option, error) {
	defer C.lc_params_free(params)
	return describe(params), err
}

func describe(params *C.lc_params_t) (options []Option) {
	for i, name := range names(func(i C.int32_t) *C.char { return C.lc_params_name(params, i) }) {
		field := func(field C.lc_field_t) string {
			return C.GoString(C.lc_params_describe(params, C.lc_params_name(params, narrow(i)), field))
		}
		options = append(options, Option{
			Name:    name,
			Value:   field(C.LC_FIELD_VALUE),
			Default: field(C.LC_FIELD_DEFAULT),
			Type:    field(C.LC_FIELD_TYPE),
			Words:   strings.FieldsFunc(field(C.LC_FIELD_WORDS), func(r rune) bool { return r == '|' }),
			Range:   field(C.LC_FIELD_RANGE),
			Help:    field(C.LC_FIELD_HELP),
		})
	}
	return options
}

// apply sets the options in order of name, so that of several faults the same one is reported.
func (o Options) apply(params *C.lc_params_t) error {
	sorted := make([]string, 0, len(o))
	for name := range o {
		sorted = append(sorted, name)
	}
	slices.Sort(sorted)
	for _, name := range sorted {
		if err := setOption(params, name, o[name]); err != nil {
			return err
		}
	}
	return nil
}

func setOption(params *C.lc_params_t, name string, value any) error {
	text, err := optionText(name, value)
	if err != nil {
		return err
	}
	texts, err := cStrings(name, text)
	if err != nil {
		return err
	}
	return call(func(e errorOut) C.lc_status_t { return C.lc_params_set(params, texts[0], texts[1], e) })
}

// optionText gives a real number the shortest digits that read back as it.
func optionText(name string, value any) (string, error) {
	if duration, ok := value.(time.Duration); ok {
		value = duration.Seconds()
	}
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), nil
	case v.CanInt(), v.CanUint(), v.Kind() == reflect.Bool, v.Kind() == reflect.String:
		return fmt.Sprint(value), nil
	}
	return "", fail(ErrOption, "%s must be a string, a bool or a number, not %T", name, value)
}
