// Package inspect packages a chart as a commit has it, and lints and compares it in the sandbox.
package inspect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/compat"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/image"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/source"
)

// Inspector packages and lints charts. It is safe for concurrent use.
type Inspector struct {
	builder chart.Builder
	sandbox render.Sandbox
	// These spare an open pull request from being packaged again on every look.
	linted   *lru.Cache[[sha256.Size]byte, Lint]
	compared *lru.Cache[[sha256.Size]byte, compat.Report]
	packed   *lru.Cache[[sha256.Size]byte, struct{}]
	images   *lru.Cache[[sha256.Size]byte, []string]
}

// New returns an Inspector that gets dependencies with builder.
func New(builder chart.Builder, sandbox render.Sandbox) *Inspector {
	linted, _ := lru.New[[sha256.Size]byte, Lint](1024)
	compared, _ := lru.New[[sha256.Size]byte, compat.Report](512)
	packed, _ := lru.New[[sha256.Size]byte, struct{}](1024)
	images, _ := lru.New[[sha256.Size]byte, []string](1024)
	return &Inspector{builder, sandbox, linted, compared, packed, images}
}

// build makes a failed download both passing and fixable: it is retried, but a
// repository that is gone for good must not fail in silence.
func (i *Inspector) build(ctx context.Context, r Revision) (*chart.Archive, error) {
	builder := i.builder
	builder.Siblings = r.sibling
	archive, err := builder.Build(ctx, r.Source, r.Stamp)
	if errors.Is(err, chart.ErrNoSuchVersion) && slices.ContainsFunc(r.Source.Requirements(), r.awaits) {
		return nil, fault.Passing(err, 10*time.Second)
	}
	if _, passing := fault.RetryAfter(err); passing && ctx.Err() == nil {
		err = fault.Fixable("%w; if this lasts, correct the dependency's repository or vendor it", err)
	}
	return archive, err
}

// awaits reports whether a dependency is the present version of another chart of the repository, which may be on its way to being served.
func (r Revision) awaits(need chart.Requirement) bool {
	other := r.repo.Chart(need.Name)
	return r.repo.IsOwn(depgraph.Need{Name: need.Name, Repository: need.Repository}) && other.Broken == nil && source.Admits(need, other.Settings[0].Version.String())
}

// Images returns the images that a revision runs with its default values: none, if those do not render.
func (i *Inspector) Images(ctx context.Context, r Revision) ([]string, error) {
	if images, ok := i.images.Get(r.key()); ok {
		return images, nil
	}
	archive, err := i.build(ctx, r)
	var manifests []byte
	if err == nil {
		manifests, err = i.sandbox.Manifests(ctx, archive.Data)
	}
	if err != nil && !fault.IsLasting(err) {
		return nil, err
	}
	images := image.In(manifests)
	i.images.Add(r.key(), images)
	return images, nil
}

// Packs returns why a revision cannot be packaged, if it cannot.
func (i *Inspector) Packs(ctx context.Context, r Revision) error {
	if i.packed.Contains(r.key()) {
		return nil
	}
	_, err := i.build(ctx, r)
	if err == nil {
		i.packed.Add(r.key(), struct{}{})
	}
	return err
}

// Lint is what packaging and Helm's lint have to say of a chart.
type Lint struct {
	Findings []string
	// Blocking is set if lint fails and the configuration lets that block.
	Blocking error
}

// Lint packages the chart at a commit and lints it as the configuration says.
// A fixable error means that it cannot be packaged.
func (i *Inspector) Lint(ctx context.Context, c *source.Chart, commit git.OID) (Lint, error) {
	revision, err := At(ctx, c, commit)
	if err != nil {
		return Lint{}, err
	}
	mode := c.Repo.Config.Lint
	hash := sha256.New()
	fmt.Fprint(hash, mode)
	revision.identify(hash)
	key := [sha256.Size]byte(hash.Sum(nil))
	if lint, ok := i.linted.Get(key); ok {
		return lint, nil
	}
	archive, err := i.build(ctx, revision)
	if err != nil {
		return Lint{}, err
	}
	lint, err := i.lint(ctx, archive, revision.CIValues, mode)
	if err == nil {
		i.linted.Add(key, lint)
	}
	return lint, err
}

func (i *Inspector) lint(ctx context.Context, archive *chart.Archive, values map[string][]byte, mode config.LintMode) (Lint, error) {
	lint := Lint{Findings: slices.Clone(archive.Warnings)}
	if mode == config.LintOff {
		return lint, nil
	}
	findings, err := i.sandbox.LintWith(ctx, archive.Data, values)
	if fault.IsFixable(err) {
		findings = []render.Finding{{Severity: render.Error, Path: "templates/", Message: err.Error()}}
	} else if err != nil {
		return Lint{}, err
	}
	var failures []string
	for _, finding := range findings {
		if finding.Severity == render.Info {
			continue
		}
		text := fmt.Sprintf("%s: %s: %s", finding.Severity, finding.Path, finding.Message)
		lint.Findings = append(lint.Findings, text)
		if finding.Severity == render.Error {
			failures = append(failures, text)
		}
	}
	if mode == config.LintBlock && len(failures) > 0 {
		lint.Blocking = fault.Fixable("lint fails, and %s says \"lint: block\"; fix these, or say \"lint: show\":\n%s", config.Path, strings.Join(failures, "\n"))
	}
	return lint, nil
}

// Release builds the archive to publish, unless lint fails and is configured to block.
func (i *Inspector) Release(ctx context.Context, c *source.Chart, commit git.OID) (*chart.Archive, error) {
	if c.Repo.Config.Lint == config.LintBlock {
		lint, err := i.Lint(ctx, c, commit)
		if err := cmp.Or(err, lint.Blocking); err != nil {
			return nil, err
		}
	}
	src, err := c.Read(ctx, commit)
	if err != nil {
		return nil, err
	}
	return i.build(ctx, Revision{Source: src, repo: c.Repo})
}
