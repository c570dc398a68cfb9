package install

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Release is the name that a chart is rendered under.
const Release = "release-name"

// MaxRecord is what a Secret holds, and so the most that Helm can store of a release.
const MaxRecord = 1 << 20

// Render is a chart as one set of values gives it. All paths are within the chart.
type Render struct {
	// Values names a ci file, and is empty for the defaults.
	Values string
	// Refusals says why there is no output. LooksUp is set if that is in a template which asks the cluster.
	Refusals []*compat.Refusal
	LooksUp  bool
	// Templates holds the output, and CRDs the files in crds/.
	Templates, CRDs map[string]string
	// Record is the size of the stored release, if that comes near MaxRecord. Heaviest is the file that adds most to it.
	Record   int
	Heaviest string
}

// Checker judges the renders of one chart, and reads a document that several have only once. It is safe for concurrent use.
type Checker struct {
	// Kubernetes is the newest minor version that the chart allows.
	Kubernetes int

	documents sync.Map
}

var (
	undefinedFunction = regexp.MustCompile(`^function "(\w+)" not defined`)
	helm4Function     = regexp.MustCompile(`^(mustTo(Yaml|Json|Toml|Duration)|duration((Milli|Micro|Nano)seconds|Seconds|Minutes|Hours|Days|Weeks|RoundTo|TruncateTo))$`)
)

// Unparsed judges a template that Helm 3 cannot parse.
func Unparsed(file string, line int, message string) Finding {
	if name := undefinedFunction.FindStringSubmatch(message); name != nil && helm4Function.MatchString(name[1]) {
		return Finding{Rule: NeedsHelm4, Severity: Error, File: file,
			Detail: fmt.Sprintf("line %d calls %s, which Helm 3 lacks, so nothing was rendered; do without it, or tell users to take Helm 4", line, name[1])}
	}
	return Finding{Rule: TemplateSyntax, Severity: Fatal, File: file, Detail: fmt.Sprintf("line %d does not parse (%s); correct the template", line, text.Cut(message, maxQuote))}
}

// Check returns what one render's install would meet.
func (c *Checker) Check(r Render) (findings []Finding) {
	if len(r.Refusals) > 0 {
		return refused(r)
	}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	ahead.Go(func() { c.readFromTheEnd(r.CRDs) })
	seen := map[identity]string{}
	for _, file := range slices.Concat(slices.Sorted(maps.Keys(r.CRDs)), slices.Sorted(maps.Keys(r.Templates))) {
		text, isTemplate := r.Templates[file]
		if !isTemplate {
			text = r.CRDs[file]
		} else if strings.HasSuffix(file, "NOTES.txt") || strings.HasPrefix(path.Base(file), "_") {
			continue
		}
		for _, part := range split(text, isTemplate) {
			doc := c.read(part)
			found := slices.Clone(doc.findings)
			for _, id := range doc.objects {
				if first, twice := seen[id]; twice && isTemplate {
					found = append(found, Finding{Rule: DuplicateObject, Severity: Error, Object: id.String(),
						Detail: fmt.Sprintf("%s makes it too, and Helm 3 and Flux refuse the second; remove one, or rename it", first)})
				} else if isTemplate {
					seen[id] = file
				}
			}
			for _, f := range found {
				f.File, f.Values = file, r.Values
				if r.Values != "" {
					f.Severity = min(f.Severity, Error)
				}
				findings = append(findings, f)
			}
		}
	}
	if r.Record > MaxRecord {
		findings = append(findings, Finding{Rule: ReleaseTooLarge, Severity: Error, File: r.Heaviest, Values: r.Values, Detail: fmt.Sprintf(
			"Helm would store the release as %.2f MiB, and a Secret holds 1 MiB; shrink this file, which weighs most, or list what no template reads in .helmignore",
			float64(r.Record+5<<10)/MaxRecord)})
	}
	return findings
}

func (c *Checker) read(text string) document {
	once, _ := c.documents.LoadOrStore(text, sync.OnceValue(func() document { return read(text, c.Kubernetes) }))
	return once.(func() document)()
}

// readFromTheEnd lets a second core meet Check halfway through the CRDs, which can be megabytes long.
func (c *Checker) readFromTheEnd(files map[string]string) {
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		for _, part := range slices.Backward(split(files[file], false)) {
			c.read(part)
		}
	}
}

// refused tells a chart that asks for something from one that breaks down.
func refused(r Render) (findings []Finding) {
	for _, refusal := range r.Refusals {
		if !refusal.Missing && (refusal.Crashed && !r.LooksUp || refusal.Place == "values.schema.json") {
			findings = append(findings, Finding{Rule: RenderFails, Severity: Error, File: refusal.Place, Values: r.Values,
				Detail: fmt.Sprintf("the chart does not render (%s); correct that, or the values", oneLine(refusal.Message))})
		}
	}
	if len(findings) > 0 {
		return findings
	}
	why := r.Refusals[0]
	fix := fmt.Sprintf("give it that in %s", cmp.Or(r.Values, "a ci/*-values.yaml file"))
	if r.LooksUp && why.Crashed {
		fix = "it may need what lookup finds in a cluster"
	}
	return []Finding{{Severity: Note, File: why.Place, Values: r.Values, Detail: fmt.Sprintf("the chart asks for more (%s), so its objects were not checked; %s", oneLine(why.Message), fix)}}
}

func oneLine(long string) string { return text.Shorten(long, 2*maxQuote) }

// Merge returns the findings of all renders, the defaults' first. As in chart-testing, defaults that do not render are no fault if a ci file does.
func Merge(renders []Render, findings [][]Finding) []Finding {
	if len(renders[0].Refusals) > 0 && slices.ContainsFunc(renders, func(r Render) bool { return len(r.Refusals) == 0 }) {
		findings = findings[1:]
	}
	return slices.Concat(findings...)
}
