package notes

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

func sectionFor(changelog string, guide Guide) Section {
	released, _ := bump.ParseVersion("1.2.3")
	return Section{Version: "1.3.0", Date: time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC), Released: released, Guide: guide, Base: changelog}
}

// wantChangelog also expects the same from a second run, whether or not that takes the first for its base.
func wantChangelog(t *testing.T, old string, guide Guide, want string) {
	t.Helper()
	got := sectionFor(old, guide).Into(old)
	if again, anew := sectionFor(old, guide).Into(got), sectionFor(got, guide).Into(got); got != want || again != want || anew != want {
		t.Errorf("%q\ngives %q,\nthen  %q\nor    %q,\nwant  %q", old, got, again, anew, want)
	}
}

func TestSectionComesFirstInTheStyleOfTheFile(t *testing.T) {
	guide := Guide{Changes: []Item{{Text: "New"}}}
	for old, heading := range map[string]string{
		"## 1.2.3":                             "## 1.3.0",
		"## [v1.2.3] - 2025-06-04":             "## [v1.3.0] - 2026-05-04",
		"## Release 1.2.3":                     "## Release 1.3.0",
		"## a-1.2.3":                           "## a-1.3.0",
		"## 2024-03-01 - 1.2.3":                "## 2026-05-04 - 1.3.0",
		"## 15.03.2024 - 1.2.3":                "## 04.05.2026 - 1.3.0",
		"## **1.2.3**":                         "## **1.3.0**",
		"## 1.2.3 / 2024/03/01 Zebra":          "## 1.3.0 / 2026/05/04",
		"## <small>1.2.3 (2024-03-01)</small>": "## <small>1.3.0 (2026-05-04)</small>",
		"## [1.2.3](https://example.com/v1.2.2...v1.2.3) (2024-03-01)": "## 1.3.0 (2026-05-04)",
		"Version 1.2.3\n---": "Version 1.3.0\n-------------",
		"## 2024.03.01":      "## 1.3.0",
		"## 2024-03-01":      "## 1.3.0",
		"## v2.8.0":          "## v1.3.0",
	} {
		const top = "# Log\n\n<!--\n## 1.3.0\n-->\n\n```\n## 2.0.0\n```\n\n"
		want := top + heading + "\n\n### Changes\n\n- New\n\n" + old + "\n\n- Old\n"
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			wantChangelog(t, strings.ReplaceAll(top+old+"\n\n- Old\n", "\n", eol), guide, strings.ReplaceAll(want, "\n", eol))
		}
	}
	const added = "## 1.3.0\n\n### Changes\n\n- New\n"
	wantChangelog(t, "", guide, "# Changelog\n\n"+added)
	wantChangelog(t, "# Log", guide, "# Log\n\n"+added)
	wantChangelog(t, "## Unreleased\n\n### Added\n\n## 1.2.3\n", guide, "## Unreleased\n\n### Added\n\n"+added+"\n## 1.2.3\n")
}

func TestPeoplesOwnNotesComeFirst(t *testing.T) {
	guide := Guide{
		Actions: []Action{{Item: Item{Text: "`a` is gone"}, Lead: inTheChart, Breaks: true}},
		Changes: []Item{{Text: "Fix the port", Ref: "#7", Kind: "fixed"}, {Text: "Mend [probes] for @all", Ref: "#8", URL: "https://example.com/8", Kind: "fixed"}, {Text: "Update the app to v2"}},
	}
	const (
		actions = "### Before you upgrade\n\n1. **Breaking, in the chart:** `a` is gone\n\n"
		mend    = "Mend [probes] for `@all` ([#8](https://example.com/8))"
		last    = "## [v1.2.3] - 2026-01-01\n\n- First.\n"
	)
	for old, want := range map[string]string{
		"## [UNRELEASED]\n\n### Fixed\n\n* Quote the port. (#7)\n\n" + last: "## [UNRELEASED]\n\n## [v1.3.0] - 2026-05-04\n\n" + actions +
			"### Fixed\n\n* Quote the port. (#7)\n* " + mend + "\n\n### Changed\n\n* Update the app to v2\n\n" + last,
		"## Unreleased\n- Fix the port\n" + last: "## Unreleased\n\n## [v1.3.0] - 2026-05-04\n\n" + actions +
			"### Changes\n\n- Fix the port\n- " + mend + "\n- Update the app to v2\n\n" + last,
		"## 1.2.4\n\nWe fix the port.\n\n" + last: "## 1.3.0\n\n" + actions + "### Changes\n\nWe fix the port.\n\n- " + mend + "\n- Update the app to v2\n\n" + last,
	} {
		wantChangelog(t, old, guide, want)
	}

	const links = "\n[Unreleased]: https://example.com/compare/a-1.2.3...HEAD\n[v1.2.3]: https://example.com/1\n"
	wantChangelog(t, "## [Unreleased]\n\n## Fixed\n\n- Ours.\n\n"+last+links, Guide{}, "## [Unreleased]\n\n## [v1.3.0] - 2026-05-04\n\n## Fixed\n\n- Ours.\n\n"+last+
		strings.Replace(links, "a-1.2.3...HEAD", "a-1.3.0...HEAD\n[v1.3.0]: https://example.com/compare/a-1.2.3...a-1.3.0", 1))

	own := sectionFor("## Unreleased\n\n### Security\n\n- Stop a **leak** in `a` ([#3](https://example.com/3))\n\n"+last, Guide{}).Own()
	if want := []Item{{Text: "Stop a leak in `a` (#3)", URL: "https://example.com/3", Kind: "security"}}; !slices.Equal(own, want) {
		t.Errorf("got %v, want %v", own, want)
	}
}

func TestRewordedSectionGainsOnlyNewBreaks(t *testing.T) {
	const worded = "## 1.2.4\n\n### Before you upgrade\n\n1. Drop `a`.\n\n### Changes\n\n- Ours.\n\n## 1.2.3\n"
	section := sectionFor("## 1.2.3\n", Guide{
		Actions: []Action{{Item: Item{Text: "`a` is gone"}, Breaks: true}, {Item: Item{Text: "`b` is gone"}, Breaks: true}, {Item: Item{Text: "Harmless"}}},
		Changes: []Item{{Text: "Struck out"}},
	})
	section.Worded = true
	if got, want := section.Into(worded), strings.NewReplacer("1.2.4", "1.3.0", "`a`.", "`a`.\n2. `b` is gone").Replace(worded); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAChangelogKeepsItsEncoding(t *testing.T) {
	released, _ := bump.ParseVersion("1.0.0")
	section := Section{Version: "1.1.0", Released: released, Base: "## 1.0.0", Guide: Guide{Changes: []Item{{Text: "Né 😀"}}}}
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
			want := before + saved("## 1.1.0\n\n### Changes\n\n- Né 😀\n\n") + after
			if got := section.Into(before + after); got != want || section.Into(got) != want {
				t.Errorf("%s, %q: got %q, want %q", name, eol, got, want)
			}
		}
	}
}
