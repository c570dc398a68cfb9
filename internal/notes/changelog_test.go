package notes

import (
	"testing"

	"github.com/chartwright/chartwright/internal/bump"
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
