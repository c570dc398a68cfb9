package config

import (
	"slices"
	"testing"
)

func parsed(t *testing.T, more string) *File {
	t.Helper()
	file, err := Parse(Path, []byte(smallest+more+"\n"))
	if err != nil {
		t.Fatalf("%s: %v", more, err)
	}
	return file
}

func TestFreezeAsPeopleWriteIt(t *testing.T) {
	for value, want := range map[string]Freeze{
		"true": "true", "True": "true", "yes": "true", `"on"`: "true", "until Monday # ask Ann": "until Monday", "2027-01-04": "2027-01-04",
		"false": "", "FALSE": "", "no": "", "off": "", `""`: "", "null": "",
	} {
		if got := parsed(t, "freeze: "+value).Freeze; got != want {
			t.Errorf("freeze: %s gives %q, want %q", value, got, want)
		}
	}
}

func TestBlockingLabelsAndAdvisoryChecks(t *testing.T) {
	labels := []string{"Do-Not-Merge/hold", "do-not-merge", "do-not-merged", "wip (docs)"}
	for setting, want := range map[string][]string{
		"":                      labels[:2],
		"blocking-labels: []":   nil,
		"blocking-labels: [w*]": labels[3:],
	} {
		if got := parsed(t, "approval: {"+setting+"}").Approval.Blocking(labels); !slices.Equal(got, want) {
			t.Errorf("with {%s}, %q block, want %q", setting, got, want)
		}
	}
	checks := []string{"chartwright/check", "e2e", "codecov/patch"}
	if got := slices.DeleteFunc(slices.Clone(checks), parsed(t, "approval: {advisory-checks: ['c*']}").Approval.IsAdvisory); !slices.Equal(got, checks[:2]) {
		t.Errorf("%q are awaited, want %q", got, checks[:2])
	}
}

func TestChoiceInAnyLetterCase(t *testing.T) {
	if file := parsed(t, "lint: Block\nmerge: REBASE"); file.Lint != LintBlock || file.Merge != Rebase {
		t.Errorf("lint is %q and merge %q", file.Lint, file.Merge)
	}
}
