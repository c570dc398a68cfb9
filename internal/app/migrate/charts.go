package migrate

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

type foundChart struct {
	dir                              string
	app                              config.RepoName
	pins                             []string
	readmePins                       []readmePin
	helmDocs, changelog, artifactHub bool
}

// findCharts returns the charts that chart-releaser released, or else all but subcharts and test data.
func (d *drafter) findCharts(old *releaser) ([]foundChart, error) {
	var dirs []string
	err := fs.WalkDir(d.repo, ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if slices.Contains([]string{".git", "node_modules", "vendor", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if _, missing := fs.Stat(d.repo, path.Join(dir, "Chart.yaml")); missing == nil {
			dirs = append(dirs, dir)
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(old.chartGlobs) > 0 {
		released := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !old.releases(dir) })
		if len(released) == 0 {
			d.note("%s matches no chart, so chart-releaser released none; every chart that was found is listed", strings.Join(old.chartGlobs, ", "))
			released, old.chartGlobs = dirs, nil
		}
		for _, dir := range dirs {
			if !slices.Contains(released, dir) {
				d.note("%s is left out, since chart-releaser did not release it; add it to charts if it should be", dir)
			}
		}
		dirs = released
	}
	charts := make([]foundChart, len(dirs))
	for i, dir := range dirs {
		charts[i] = d.describe(dir)
	}
	return charts, nil
}

func (d *drafter) describe(dir string) foundChart {
	found := foundChart{dir: dir}
	data, err := fs.ReadFile(d.repo, path.Join(dir, "Chart.yaml"))
	var identity plan.Identity
	if err == nil {
		identity, err = plan.ReadIdentity(path.Join(dir, "Chart.yaml"), data)
	}
	if err != nil {
		d.note("%v", err)
		return found
	}
	var metadata struct {
		Home        string
		Sources     []string
		Annotations map[string]string
	}
	_ = yaml.Unmarshal(data, &metadata) // without them the guess is only poorer
	if identity.AppVersion != "" {
		found.app = d.guessApp(metadata.Sources, metadata.Home)
	}
	if found.app != "" {
		d.note("%s: its app is guessed to be %s; check that", dir, found.app)
		found.pins = d.guessPins(dir, identity.AppVersion)
	} else if identity.AppVersion != "" {
		d.note("%s: no app was found; set app to the repository whose releases should raise its appVersion", dir)
	}
	d.readDocuments(&found, metadata.Annotations)
	return found
}

var (
	githubLink = regexp.MustCompile(`^https?://(?:www\.)?github\.com/([^/]+/[^/#?]+?)(?:\.git)?(?:[/#?]|$)`)
	chartsRepo = regexp.MustCompile(`(?i)(^|[-_.])(charts?|helm)($|[-_.]charts?$)|\.github\.io$`)
)

// guessApp takes the origin, a source or the home page, unless its name says that it only holds charts.
func (d *drafter) guessApp(sources []string, home string) config.RepoName {
	var candidates []config.RepoName
	for _, source := range append(sources, home) {
		var name config.RepoName
		if match := githubLink.FindStringSubmatch(source); match != nil && name.UnmarshalText([]byte(match[1])) == nil {
			candidates = append(candidates, name)
		}
	}
	if len(candidates) == 0 || slices.ContainsFunc(candidates, d.Origin.Is) {
		candidates = slices.Insert(candidates, 0, d.Origin)
	}
	for _, name := range append(candidates, d.Origin) {
		if !chartsRepo.MatchString(name.Name()) {
			return name
		}
	}
	return ""
}

var (
	imageKey = regexp.MustCompile(`(?i)image|(^|\.)tag$`)
	plainKey = regexp.MustCompile(`^[\w-]+$`)
)

// guessPins finds the image settings in values.yaml whose tag is the app's version.
func (d *drafter) guessPins(dir, appVersion string) []string {
	data, err := fs.ReadFile(d.repo, path.Join(dir, "values.yaml"))
	var document yaml.Node
	if err != nil || yaml.Unmarshal(data, &document) != nil || len(document.Content) == 0 {
		return nil
	}
	var pins []string
	var walk func(node *yaml.Node, place string)
	walk = func(node *yaml.Node, place string) {
		switch node.Kind {
		case yaml.MappingNode:
			for i := 0; i < len(node.Content); i += 2 {
				key := node.Content[i].Value
				if !plainKey.MatchString(key) {
					key = `"` + key + `"`
				}
				walk(node.Content[i+1], strings.TrimPrefix(place+"."+key, "."))
			}
		case yaml.SequenceNode:
			for i, item := range node.Content {
				walk(item, fmt.Sprintf("%s[%d]", place, i))
			}
		case yaml.ScalarNode:
			tag := node.Value[strings.LastIndex(node.Value, ":")+1:]
			_, err := edit.ParsePath(place)
			if err == nil && imageKey.MatchString(place) && tag != "latest" && strings.TrimPrefix(tag, "v") == strings.TrimPrefix(appVersion, "v") {
				pins = append(pins, "values.yaml:"+place)
				beside, _ := edit.ParsePath(place[:strings.LastIndex(place, ".")+1] + "digest")
				if digest, _ := edit.GetYAML(data, beside); digest.Value != "" {
					d.note("%s: %s in values.yaml would keep the old image running; give it a pin with digest-of", dir, beside)
				}
			}
		default:
		}
	}
	walk(document.Content[0], "")
	return pins
}

var globSpecial = regexp.MustCompile(`[*?\[{]`)

// writeCharts lists the charts with settings of their own, and then the globs that cover the rest and any new one.
func (d *drafter) writeCharts(out *strings.Builder, old *releaser) {
	if len(d.lines) > 0 {
		fmt.Fprintf(out, "defaults:\n  lines: %s\n", flowList(d.lines))
	}
	out.WriteString("charts:\n")
	globs := map[string]bool{}
	for _, c := range d.charts {
		covered := false
		if glob := path.Join(path.Dir(c.dir), "*"); c.dir != "." && slices.Contains(old.chartGlobs, glob) {
			globs[glob], covered = true, true
		}
		if settings := c.settings(); !covered || settings != "" {
			fmt.Fprintf(out, "  - path: %s\n%s", asYAML(globSpecial.ReplaceAllString(c.dir, "[$0]")), settings)
		}
	}
	for _, glob := range slices.Sorted(maps.Keys(globs)) {
		fmt.Fprintf(out, "  - path: %s\n", asYAML(glob))
	}
}

func (c foundChart) settings() string {
	var out strings.Builder
	if c.app != "" {
		fmt.Fprintf(&out, "    app: %s\n", asYAML(string(c.app)))
	}
	if len(c.pins)+len(c.readmePins) > 0 {
		out.WriteString("    pins:\n")
	}
	for _, pin := range c.pins {
		fmt.Fprintf(&out, "      - %s\n", asYAML(pin))
	}
	for _, pin := range c.readmePins {
		fmt.Fprintf(&out, "      - file: README.md\n        match: %s\n", singleQuoted(pin.match))
		if pin.value != "" {
			fmt.Fprintf(&out, "        value: %s\n", pin.value)
		}
	}
	if c.helmDocs {
		out.WriteString("    generate:\n      - {run: helm-docs, writes: [README.md]}\n")
	}
	if c.changelog {
		out.WriteString("    changelog: true\n")
	}
	if c.artifactHub {
		out.WriteString("    artifacthub: true\n")
	}
	return out.String()
}
