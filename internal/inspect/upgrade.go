package inspect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/compat"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/source"
)

// Revision is a chart as one state of its repository has it.
type Revision struct {
	Source   *chart.Source
	CIValues map[string][]byte
	// Stamp gives it a provisional version.
	Stamp chart.Stamp

	repo *source.Repository
	// unreleased holds the charts that stand in for downloads, by name.
	unreleased map[string]*chart.Source
}

// Read reads the chart in a directory of some revision of a repository.
func Read(repo *source.Repository, revision fs.FS, dir string) (Revision, error) {
	src, err := chart.Read(revision, dir)
	if err != nil {
		return Revision{}, err
	}
	return complete(repo, revision, src)
}

func complete(repo *source.Repository, revision fs.FS, src *chart.Source) (_ Revision, err error) {
	r := Revision{Source: src, repo: repo}
	if r.CIValues, err = chart.CIValues(revision, src.Dir); err != nil {
		return r, err
	}
	r.unreleased, err = repo.Unreleased(revision, src.Metadata.Name)
	return r, err
}

// sibling returns the chart that a dependency will be once it is published.
func (r Revision) sibling(need chart.Requirement) *chart.Source {
	src := r.unreleased[need.Name]
	if src == nil || !r.repo.IsOwn(depgraph.Need{Name: need.Name, Repository: need.Repository}) || !source.Admits(need, src.Metadata.Version) {
		return nil
	}
	return src
}

// At reads a chart at a commit that was fetched.
func At(ctx context.Context, c *source.Chart, commit git.OID) (Revision, error) {
	src, err := c.Read(ctx, commit)
	if err != nil {
		return Revision{}, err
	}
	snapshot, _, err := c.At(ctx, commit)
	if err != nil {
		return Revision{}, err
	}
	return complete(c.Repo, snapshot, src)
}

func (r Revision) identify(w io.Writer) {
	fmt.Fprintf(w, " %s %q", r.Source.Fingerprint(), r.Stamp)
	for _, name := range slices.Sorted(maps.Keys(r.CIValues)) {
		fmt.Fprintf(w, " %q %q", name, r.CIValues[name])
	}
	for _, name := range slices.Sorted(maps.Keys(r.unreleased)) {
		fmt.Fprintf(w, " with %s", r.unreleased[name].Fingerprint())
	}
}

func (r Revision) key() [sha256.Size]byte {
	hash := sha256.New()
	r.identify(hash)
	return [sha256.Size]byte(hash.Sum(nil))
}

// Upgrade says what going from one revision to the next asks of users. Charts
// that exceed the sandbox's caps give a report that says so. A fixable error
// means that one of the two cannot be packaged.
func (i *Inspector) Upgrade(ctx context.Context, old, next Revision) (compat.Report, error) {
	hash := sha256.New()
	old.identify(hash)
	next.identify(hash)
	key := [sha256.Size]byte(hash.Sum(nil))
	if report, ok := i.compared.Get(key); ok {
		return report, nil
	}
	var sides [2]render.Side
	for n, revision := range []Revision{old, next} {
		archive, err := i.build(ctx, revision)
		if err != nil {
			return compat.Report{}, err
		}
		sides[n] = render.Side{Archive: archive.Data, CIValues: revision.CIValues}
	}
	report, err := i.sandbox.Compare(ctx, sides[0], sides[1], nil)
	if fault.IsFixable(err) {
		report, err = Unanalysed(err), nil
	}
	if err == nil {
		i.compared.Add(key, report)
	}
	return report, err
}

// Unanalysed returns the report for charts that could not be compared.
func Unanalysed(reason error) compat.Report {
	return compat.Report{NotChecked: []string{unanalysed + reason.Error()}}
}

const unanalysed = "The upgrade could not be analysed at all: "

// IsUnanalysed reports whether Unanalysed made the report.
func IsUnanalysed(report compat.Report) bool {
	return len(report.NotChecked) == 1 && strings.HasPrefix(report.NotChecked[0], unanalysed)
}

// Evidence returns a report's findings as evidence. A silenced one is listed, and gives no level.
func Evidence(report compat.Report) []bump.Evidence {
	var evidence []bump.Evidence
	for _, f := range report.Findings {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceAnalysis, Level: f.Level, Detail: fmt.Sprintf("%s: %s (%s)", f.Subject, f.Detail, f.Rule)})
	}
	for _, s := range report.Silenced {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceAnalysis, Detail: fmt.Sprintf("%s: %s is silenced: %s", s.Subject, s.Rule, s.Reason)})
	}
	return evidence
}
