// Package verify audits a chart repository, and restores entries that its index has lost.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Kind is a kind of problem.
type Kind string

// The kinds. They are part of the JSON output.
const (
	// Rejected is something for which Helm refuses the whole index.
	Rejected Kind = "rejected"
	// Dropped is an entry that Helm passes over.
	Dropped     Kind = "dropped"
	Duplicate   Kind = "duplicate"
	Missing     Kind = "missing"
	Unreadable  Kind = "unreadable"
	WrongDigest Kind = "digest"
	Metadata    Kind = "metadata"
	// Unlisted is an archive that the index lacks.
	Unlisted Kind = "unlisted"
	// Yanked is a yanked version that another tool has listed again.
	Yanked Kind = "yanked"
	// Content is a version whose files differ from those that it has at another destination.
	Content Kind = "content"
)

// Problem is one finding.
type Problem struct {
	Kind     Kind   `json:"kind"`
	Chart    string `json:"chart,omitempty"`
	Version  string `json:"version,omitempty"`
	Detail   string `json:"detail"`
	Repaired bool   `json:"repaired,omitempty"`

	// restore is set if listing this would solve the problem.
	restore *destination.Item
	// keep is the archive's digest, if leaving only the entry that has it would solve the problem.
	keep string
}

// Report is the result of an audit.
type Report struct {
	Entries  int       `json:"entries"`
	Problems []Problem `json:"problems"`
}

// Open returns how many problems are not repaired.
func (r *Report) Open() int {
	open := 0
	for _, p := range r.Problems {
		if !p.Repaired {
			open++
		}
	}
	return open
}

// Auditor holds an audit's settings.
type Auditor struct {
	HTTP *http.Client
	// IndexOnly checks the index and reads no archive.
	IndexOnly bool
	// Elsewhere holds the URLs of archives that should be listed, such as release assets.
	Elsewhere []string
	// Progress, if set, is called after each archive, by one goroutine at a time.
	Progress func(done, total int)
}

// archivesAtOnce hides the latency of downloads without looking like an attack on the server.
const archivesAtOnce = 8

// URL audits a repository as its users see it. A web server lists no files, so nothing is found unlisted.
func (a Auditor) URL(ctx context.Context, base string) (*Report, error) {
	address := strings.TrimSuffix(strings.TrimRight(base, "/"), "/index.yaml") + "/index.yaml"
	file, err := destination.Spool(func(w io.Writer) error { return destination.Download(ctx, a.HTTP, address, w) })
	if errors.Is(err, destination.ErrNotServed) && !errors.As(err, new(*wire.Error)) {
		return nil, fault.Fixable("%w; give the URL that `helm repo add` takes", err)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	contents, err := index.Read(file, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return (&audit{Auditor: a, contents: contents, indexURL: address}).run(ctx)
}

// Repository audits a repository where it is stored. An entry whose archive is kept elsewhere is downloaded.
func (a Auditor) Repository(ctx context.Context, r destination.Repository) (*Report, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	run := &audit{Auditor: a, view: view, base: r.URL, contents: &index.Contents{Listing: &index.Listing{}}}
	if !a.IndexOnly {
		if run.files, err = view.Archives(ctx); err != nil {
			return nil, err
		}
		slices.Sort(run.files)
	}
	file, err := view.Index(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(run.files)+len(a.Elsewhere) == 0:
		return nil, fault.Fixable("there is no %s; name a chart repository", r.Store)
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	default:
		defer file.Close()
		if run.contents, err = index.Read(file, nil); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Store, err)
		}
	}
	if batch, ok := view.(prefetcher); ok {
		if err := batch.Prefetch(ctx, run.files); err != nil {
			return nil, err
		}
	}
	return run.run(ctx)
}

type prefetcher interface {
	Prefetch(ctx context.Context, names []string) error
}

// audit is one run.
type audit struct {
	Auditor
	contents *index.Contents
	// indexURL is set for a served repository, and the next three for a stored one.
	indexURL string
	view     destination.View
	base     string
	files    []string

	listed map[destination.Version]int
	// sound holds the archive's digest for each version that has it in one of several entries, all for one file.
	sound   sync.Map
	reading sync.Mutex // a view serves one reader at a time
}

func (a *audit) run(ctx context.Context) (*Report, error) {
	report := &Report{Entries: len(a.contents.Records), Problems: a.checkIndex()}
	if !a.IndexOnly {
		found, err := a.each(ctx, a.archiveChecks())
		if err != nil {
			return nil, err
		}
		report.Problems = append(report.Problems, found...)
	}
	for i := range report.Problems {
		p := &report.Problems[i]
		if digest, known := a.sound.Load(destination.Version{Chart: p.Chart, Version: p.Version}); known && (p.Kind == Duplicate || p.Kind == WrongDigest) {
			problem, _, _ := strings.Cut(p.Detail, "; ")
			p.keep, p.Detail = digest.(string), problem+"; --repair keeps only the entry whose digest the archive has"
		}
		// An index is anyone's text, and this goes to a terminal.
		p.Chart, p.Version, p.Detail = notes.Line(p.Chart), notes.Line(p.Version), notes.Line(p.Detail)
	}
	slices.SortStableFunc(report.Problems, func(x, y Problem) int { return cmp.Compare(x.Chart, y.Chart) })
	return report, nil
}

func (a *audit) checkIndex() []Problem {
	problems := []Problem{}
	for _, key := range a.contents.UnknownKeys {
		problems = append(problems, Problem{Kind: Rejected, Detail: fmt.Sprintf("Helm rejects an index with the key %q; move it under annotations", key)})
	}
	for _, name := range a.contents.EmptyItems() {
		problems = append(problems, Problem{Kind: Dropped, Chart: name, Detail: "its list has an empty item, which crashes older Helm; remove that line"})
	}
	a.listed = map[destination.Version]int{}
	for _, r := range a.contents.Records {
		a.listed[destination.Version{Chart: r.Chart, Version: r.Version}]++
	}
	seen := map[destination.Version]bool{}
	for _, r := range a.contents.Records {
		report := func(kind Kind, format string, args ...any) {
			problems = append(problems, Problem{Kind: kind, Chart: r.Chart, Version: r.Version, Detail: fmt.Sprintf(format, args...)})
		}
		switch {
		case r.Fatal != nil:
			report(Rejected, "Helm rejects the whole index for this entry (%v); correct it", r.Fatal)
		case r.Invalid != nil:
			report(Dropped, "Helm drops this entry (%v); correct it", r.Invalid)
		case len(r.URLs) == 0:
			report(Missing, "the entry has no URL; add one")
		}
		v := destination.Version{Chart: r.Chart, Version: r.Version}
		if !seen[v] && a.listed[v] > 1 {
			report(Duplicate, "it is listed %d times; keep the entry whose digest the archive has", a.listed[v])
		}
		if _, yanked := a.contents.Yanked(r.Chart, r.Version); yanked && !seen[v] {
			report(Yanked, "it was yanked, but is listed again; yank it again")
		}
		seen[v] = true
	}
	return problems
}

type check func(context.Context) ([]Problem, error)

// each runs the checks concurrently, and returns their findings in the checks' order.
func (a *audit) each(ctx context.Context, checks []check) ([]Problem, error) {
	var (
		mu   sync.Mutex
		done int
	)
	found := make([][]Problem, len(checks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(archivesAtOnce)
	for i, run := range checks {
		group.Go(func() (err error) {
			if err = ctx.Err(); err != nil {
				return err
			}
			found[i], err = run(ctx)
			mu.Lock()
			defer mu.Unlock()
			done++
			if a.Progress != nil {
				a.Progress(done, len(checks))
			}
			return cmp.Or(err, ctx.Err())
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}
