// Package inspect packages a chart as a commit has it, and lints and compares it in the sandbox.
package inspect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/image"
	"github.com/chartwright/chartwright/internal/world/render"
)

// Inspector packages and lints charts. It is safe for concurrent use.
type Inspector struct {
	builder chart.Builder
	sandbox render.Sandbox
	// These spare an open pull request from being packaged again on every look.
	linted   *lru.Cache[[sha256.Size]byte, Lint]
	compared *lru.Cache[[sha256.Size]byte, comparison]
	packed   *lru.Cache[[sha256.Size]byte, string]
	images   *lru.Cache[[sha256.Size]byte, []string]
}

// New returns an Inspector that gets dependencies with builder.
func New(builder chart.Builder, sandbox render.Sandbox) *Inspector {
	linted, _ := lru.New[[sha256.Size]byte, Lint](1024)
	compared, _ := lru.New[[sha256.Size]byte, comparison](512)
	packed, _ := lru.New[[sha256.Size]byte, string](1024)
	images, _ := lru.New[[sha256.Size]byte, []string](1024)
	return &Inspector{builder, sandbox, linted, compared, packed, images}
}

// Build returns a revision's archive. It makes a failed download both passing and fixable: it is retried, but a
// repository that is gone for good must not fail in silence.
func (i *Inspector) Build(ctx context.Context, r Revision) (*chart.Archive, error) {
	if r.Published != nil {
		return r.Published, nil
	}
	builder := i.builder
	builder.Siblings = r.standIn
	archive, err := builder.Build(ctx, r.Source, r.Stamp)
	if errors.Is(err, chart.ErrNoSuchVersion) && slices.ContainsFunc(r.Source.Requirements(), r.awaits) {
		return nil, fault.Passing(err, 10*time.Second) // it may be on its way to being served
	}
	if _, passing := fault.RetryAfter(err); passing && ctx.Err() == nil {
		err = fault.Fixable("%w; if this lasts, correct the dependency's repository or vendor it", err)
	}
	return archive, err
}

// Images returns the images that a revision runs with its default values: none, if those do not render.
func (i *Inspector) Images(ctx context.Context, r Revision) ([]string, error) {
	if images, ok := i.images.Get(r.key()); ok {
		return images, nil
	}
	archive, err := i.Build(ctx, r)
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
	_, err := i.digest(ctx, r)
	return err
}

func (i *Inspector) digest(ctx context.Context, r Revision) (string, error) {
	if digest, ok := i.packed.Get(r.key()); ok {
		return digest, nil
	}
	archive, err := i.Build(ctx, r)
	if err != nil {
		return "", err
	}
	i.packed.Add(r.key(), archive.Digest)
	return archive.Digest, nil
}

// Lint is what packaging and Helm's lint have to say of a chart.
type Lint struct {
	Findings []string
	// Hold is zero unless lint fails and the configuration lets that block.
	Hold hold.Hold
}

// Blocks returns the hold that lint puts on a revision. It does no work unless the configuration lets lint block.
func (i *Inspector) Blocks(ctx context.Context, revision Revision) (hold.Hold, error) {
	if revision.repo.Config.Lint != config.LintBlock {
		return hold.Hold{}, nil
	}
	lint, err := i.Lint(ctx, revision)
	return lint.Hold, err
}

// Lint packages a revision and lints it as the configuration says. A fixable error means that it cannot be packaged.
func (i *Inspector) Lint(ctx context.Context, revision Revision) (Lint, error) {
	mode := revision.repo.Config.Lint
	hash := sha256.New()
	fmt.Fprint(hash, mode)
	revision.identify(hash)
	key := [sha256.Size]byte(hash.Sum(nil))
	if lint, ok := i.linted.Get(key); ok {
		return lint, nil
	}
	archive, err := i.Build(ctx, revision)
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
		detail := fmt.Sprintf("lint fails, and %s says \"lint: block\"; fix these, or say \"lint: show\":\n%s", config.Path, strings.Join(failures, "\n"))
		lint.Hold = hold.Hold{Reason: hold.LintFails, Detail: detail}
	}
	return lint, nil
}

// comparison is a report, or why the two charts exceed the sandbox's caps.
type comparison struct {
	report compat.Report
	err    error
}

// Upgrade says what going from one revision to the next asks of users. A lasting
// error means that one of the two cannot be packaged, or that they cannot be compared.
func (i *Inspector) Upgrade(ctx context.Context, old, next Revision) (compat.Report, error) {
	hash := sha256.New()
	old.identify(hash)
	next.identify(hash)
	key := [sha256.Size]byte(hash.Sum(nil))
	if known, ok := i.compared.Get(key); ok {
		return known.report, known.err
	}
	var sides [2]render.Side
	for n, revision := range []Revision{old, next} {
		archive, err := i.Build(ctx, revision)
		if err != nil {
			return compat.Report{}, err
		}
		sides[n] = render.Side{Archive: archive.Data, CIValues: revision.CIValues}
	}
	report, err := i.sandbox.Compare(ctx, sides[0], sides[1], nil)
	if err == nil || fault.IsLasting(err) {
		i.compared.Add(key, comparison{report, err})
	}
	return report, err
}
