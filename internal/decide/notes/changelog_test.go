package notes

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

func TestSectionGoesBeforeEveryReleasedOne(t *testing.T) {
	released, _ := bump.ParseVersion("1.0.0")
	section := Section{Version: "1.1.0", Released: released, Changes: Changes{App: []Item{{Text: "New"}}}}
	const added = "## 1.1.0\n\n### App\n\n- New\n"
	for old, want := range map[string]string{
		"":                                       "# Changelog\n\n" + added,
		"# Log":                                  "# Log\n\n" + added,
		"# Log\n\n## Unreleased\n\n## [1.0.0]\n": "# Log\n\n## Unreleased\n\n" + added + "\n## [1.0.0]\n",
		"## 1.0.1\n\nAn earlier proposal.\n\n## v1.0.0\n": added + "\n## v1.0.0\n",
		"```\n## 2.0.0\n```\n## 1.0.0\n":                  "```\n## 2.0.0\n```\n\n" + added + "\n## 1.0.0\n",
		"\ufeff# 1.0.0\r\nOld\r\n":                        "\ufeff# 1.1.0\r\n\r\n## App\r\n\r\n- New\r\n\r\n# 1.0.0\r\nOld\r\n",
	} {
		got := section.Into(old)
		if again := section.Into(got); got != want || again != want {
			t.Errorf("%q gives %q and then %q, want %q", old, got, again, want)
		}
	}
}

func TestAChangelogKeepsItsEncoding(t *testing.T) {
	released, _ := bump.ParseVersion("1.0.0")
	section := Section{Version: "1.1.0", Released: released, Changes: Changes{App: []Item{{Text: "Né 😀"}}}}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(s)
			return s
		}
	}
	asItIs := func(s string) string { return s }
	for name, c := range map[string]struct {
		encode        func(string) string
		mark, invalid string
	}{
		"UTF-8":             {asItIs, "", "\xe9"},
		"UTF-8 with a mark": {asItIs, "\ufeff", "\xe9"},
		"UTF-16 LE":         {utf16(unicode.LittleEndian), "\xff\xfe", "\x00\xd8"},
		"UTF-16 BE":         {utf16(unicode.BigEndian), "\xfe\xff", "\xd8\x00"},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			saved := func(s string) string { return c.encode(strings.ReplaceAll(s, "\n", eol)) }
			before, after := c.mark+saved("# Log ")+c.invalid+saved("\n\n"), saved("## 1.0.0\n")+c.invalid+saved("\n")
			want := before + saved("## 1.1.0\n\n### App\n\n- Né 😀\n\n") + after
			if got := section.Into(before + after); got != want || section.Into(got) != want {
				t.Errorf("%s, %q: got %q, want %q", name, eol, got, want)
			}
			if section.Pending(before+after) || !section.Pending(want) {
				t.Errorf("%s, %q: only the changelog with the new section has a pending one", name, eol)
			}
		}
	}
}
