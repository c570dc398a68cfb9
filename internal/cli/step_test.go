package cli

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestEachErrorLosesNoWords(t *testing.T) {
	first, second := errors.New("first"), errors.New("second")
	for name, c := range map[string]struct {
		err  error
		want []string
	}{
		"none":              {nil, nil},
		"joined, and again": {errors.Join(first, errors.Join(second, first)), []string{"first", "second", "first"}},
		"joined, wrapped":   {fmt.Errorf("chart a: %w", errors.Join(first, second)), []string{"chart a: first\nsecond"}},
		"two in a sentence": {errors.Join(fmt.Errorf("%w, since %w; mend it", first, second)), []string{"first, since second; mend it"}},
	} {
		var got []string
		for _, err := range eachError(c.err) {
			got = append(got, err.Error())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
