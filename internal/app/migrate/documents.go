package migrate

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/text"
)

var (
	helmDocsFooter  = regexp.MustCompile(`\[helm-docs(?: v(\d+\.\d+\.\d+))?\]\(https://github\.com/norwoodj/helm-docs`)
	helmDocsBadges  = `!\[%s: (\S+)\]\(\S*/%[1]s-(\S+)-informational`
	helmDocsDefault = "(?m)^\\| %s \\|[^|]*\\| `\"([^\"]+)\"`"
)

// readDocuments keeps what a chart says of its own version true: its helm-docs README, its changelog and its list of changes.
func (d *drafter) readDocuments(c *foundChart, annotations map[string]string) {
	entries, _ := fs.ReadDir(d.repo, c.dir)
	has := func(is func(name string) bool) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return is(e.Name()) })
	}
	c.changelog = has(notes.IsChangelog)
	if c.artifactHub = annotations["artifacthub.io/changes"] != "" || d.writesChanges; has(func(name string) bool { return name == "values.schema.json" }) {
		d.note("%s: if values.schema.json is generated and holds a version, name its command under generate", c.dir)
	}
	readme, _ := fs.ReadFile(d.repo, path.Join(c.dir, "README.md"))
	if !helmDocsFooter.Match(readme) && !has(func(name string) bool { return name == "README.md.gotmpl" }) {
		return
	}
	if d.ForWorkflow {
		c.helmDocs = true
		d.note("each proposal runs helm-docs in the chart's directory; under generate, give it the flags that you use")
		return
	}
	offer := func(pattern string, value config.Pinned) {
		if regexp.MustCompile(pattern).Match(readme) {
			c.readmePins = append(c.readmePins, readmePin{pattern, value})
		}
	}
	offer(fmt.Sprintf(helmDocsBadges, "Version"), config.ChartVersion)
	if c.app != "" {
		offer(fmt.Sprintf(helmDocsBadges, "AppVersion"), "")
	}
	for _, pin := range c.pins {
		offer(fmt.Sprintf(helmDocsDefault, regexp.QuoteMeta(strings.TrimPrefix(pin, "values.yaml:"))), "")
	}
	if len(c.readmePins) > 0 {
		d.note("%s: the App runs no helm-docs, so pins keep the versions in README.md current; add one for any other place that its template puts a version in", c.dir)
	}
}

type readmePin struct {
	match string
	value config.Pinned
}

// findIndex returns the directory of the one chart index that is committed, or "".
func (d *drafter) findIndex() string {
	var dirs []string
	for _, pattern := range []string{"index.yaml", "*/index.yaml", "*/*/index.yaml"} {
		names, _ := fs.Glob(d.repo, pattern)
		for _, name := range names {
			data, _ := fs.ReadFile(d.repo, name)
			if chartIndex.Match(text.Decode(data)) && new(config.Dir).UnmarshalText([]byte(path.Dir(name))) == nil && !strings.Contains("/"+name, "/testdata/") {
				dirs = append(dirs, path.Dir(name))
			}
		}
	}
	if len(dirs) == 1 {
		return dirs[0]
	} else if len(dirs) > 1 {
		d.note("%s each hold an index.yaml; if users read one of them, publish there", text.List(dirs, 6))
	}
	return ""
}

var chartIndex = regexp.MustCompile(`(?m)^entries:`)

// noteHubFile names a file for Artifact Hub that the drafted destinations would not get.
func (d *drafter) noteHubFile(index string) {
	for _, pattern := range []string{"", "*/", "*/*/"} {
		names, _ := fs.Glob(d.repo, pattern+"artifacthub-repo.y*ml")
		for _, name := range names {
			if path.Dir(name) != index {
				d.note("%s is not published; to have that done, name it under a destination's artifacthub-repo", name)
			}
		}
	}
}
