package chart

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/netguard"
)

// Builder packages charts.
type Builder struct {
	// HTTP carries all traffic. If nil, only the public internet is reachable.
	HTTP *http.Client
	// Credentials must stay nil where the chart's author is not their owner.
	Credentials *Credentials
	// PlainHTTP speaks to OCI registries without TLS, like Helm's --plain-http.
	PlainHTTP bool
	// WithTLS returns a client like HTTP for a repository that Credentials gives TLS settings.
	WithTLS func(*tls.Config) *http.Client
	// Offline leaves out the dependencies that would have to be downloaded, so its archive is only for a look.
	Offline bool
	// Siblings may supply a chart that would otherwise be downloaded, such as one
	// that is not published yet. It returns nil for any other.
	Siblings func(r Requirement) *Source
}

var errOffline = errors.New("nothing is downloaded")

// build is the state of one Build.
type build struct {
	Builder
	budget    budget // of all downloads together
	downloads int
	siblings  int      // how many are being built, each for the one before
	names     []string // of all dependencies, so that one reading of an index serves them all
	listings  map[string]*index.Listing
	built     map[*Source]*tree
	warnings  []string
	converted bool
}

// Build resolves the chart's dependencies, in memory, and packs it.
func (b Builder) Build(ctx context.Context, s *Source, st Stamp) (*Archive, error) {
	if b.HTTP == nil {
		b.HTTP = netguard.Policy{}.Client()
		defer b.HTTP.CloseIdleConnections()
	}
	run := &build{Builder: b, names: s.dependencyNames(), listings: map[string]*index.Listing{}, built: map[*Source]*tree{}}
	t, err := run.complete(ctx, s)
	if err != nil {
		return nil, err
	}
	written, err := edit.GetYAML(t.files[chartFile], edit.Key("appVersion"))
	if err == nil && st.AppVersion == "" && written.Value != t.metadata.AppVersion {
		run.warn("%s:%d: Helm reads the appVersion %s as %q; put it in quotes", path.Join(s.Dir, chartFile), written.Line, written.Value, t.metadata.AppVersion)
	}
	archive, err := seal(t, st, run.warnings)
	if err == nil {
		archive.converted = run.converted
	}
	return archive, err
}

func (b *build) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(b.warnings, text) {
		b.warnings = append(b.warnings, text)
	}
}

// complete returns the chart with every dependency among its subcharts.
func (b *build) complete(ctx context.Context, s *Source) (*tree, error) {
	if t := b.built[s]; t != nil {
		return t, nil
	}
	if s.pointer != "" {
		return nil, pointerError(s.pointer)
	}
	b.converted = b.converted || s.converted
	if err := checkSchema(s); err != nil {
		return nil, err
	}
	dependencies, err := b.dependencies(s)
	if err != nil {
		return nil, err
	}
	t := &tree{metadata: s.tree.metadata, lock: s.tree.lock, files: s.tree.files}
	found := make([]*tree, len(dependencies))
	for i, dep := range dependencies {
		isTwin := func(other *helmchart.Dependency) bool {
			return other.Name == dep.Name && other.Version == dep.Version && b.origin(s, other) == b.origin(s, dep)
		}
		if twin := slices.IndexFunc(dependencies[:i], isTwin); twin >= 0 {
			found[i] = found[twin] // another alias of the same chart
		} else if found[i], err = b.subchart(ctx, s, i, dep); errors.Is(err, errOffline) {
			continue
		} else if err != nil {
			return nil, s.dependencyError(dep, err)
		} else {
			t.add(found[i])
		}
	}
	if err := b.mustTellApart(s, found); err != nil {
		return nil, err
	}
	for _, sub := range s.tree.subcharts {
		m := sub.metadata
		if slices.ContainsFunc(dependencies, func(dep *helmchart.Dependency) bool { return dep.Name == m.Name }) && t.find(m.Name, m.Version) == nil {
			b.warn("%s: %s %s is left out, since no dependency asks for that version; delete it", path.Join(s.Dir, subchartDir), m.Name, m.Version)
			continue
		}
		if missing := sub.missing(); len(missing) > 0 {
			b.warn("%s: the subchart %s lacks its own dependencies (%s); vendor them too", path.Join(s.Dir, subchartDir), m.Name, strings.Join(missing, ", "))
		}
		t.add(sub)
	}
	b.built[s] = t
	return t, nil
}

// dependencies returns what the chart needs, at the lock's versions if it has one.
func (b *build) dependencies(s *Source) ([]*helmchart.Dependency, error) {
	declared := s.tree.metadata.Dependencies
	if s.tree.lock == nil || len(declared) == 0 {
		return declared, nil
	}
	if pinned, current := chartlock.Pinned(s.tree.metadata, s.tree.lock); current {
		return pinned, nil
	}
	stale := fault.Fixable("%s is out of date with %s; run `helm dependency update` and commit it", path.Join(s.Dir, s.tree.lockFile()), s.tree.dependencyFile())
	if slices.ContainsFunc(declared, func(dep *helmchart.Dependency) bool { return s.tree.find(dep.Name, dep.Version) == nil }) {
		return nil, stale
	}
	// With everything vendored the lock decides nothing, and `helm package` does not mind.
	b.warn("%v", stale)
	return declared, nil
}

func (b *build) subchart(ctx context.Context, s *Source, position int, dep *helmchart.Dependency) (*tree, error) {
	if _, err := semver.NewConstraint(dep.Version); dep.Version != "" && err != nil {
		return nil, fault.Fixable("%q is neither a version nor a range; write it like 1.2.3 or ^1.2.0", dep.Version)
	}
	if local := s.local[dep.Repository]; local != nil {
		if m := local.tree.metadata; m.Name != dep.Name || !chartlock.Satisfies(m.Version, dep.Version) {
			return nil, fault.Fixable("%s holds %s %s, not %s %s; correct the dependency, and run `helm dependency update` if there is a lock",
				local.Dir, m.Name, m.Version, dep.Name, dep.Version)
		}
		return b.complete(ctx, local)
	}
	if vendored := s.tree.find(dep.Name, dep.Version); vendored != nil {
		return vendored, nil
	}
	if dep.Repository == "" || strings.HasPrefix(dep.Repository, "file://") {
		return nil, fault.Fixable("charts/ holds no %s that matches %q; put it there, or name its repository", dep.Name, dep.Version)
	}
	if b.Siblings != nil {
		if sibling := b.Siblings(s.requirement(position)); sibling != nil {
			return b.sibling(ctx, sibling)
		}
	}
	data, version, err := b.download(ctx, dep)
	if err != nil {
		return nil, err
	}
	sub, err := openTree(data, &b.budget)
	if err != nil {
		return nil, err
	}
	if m := sub.metadata; m.Name != dep.Name || !chartlock.Satisfies(m.Version, version) {
		return nil, fault.Fixable("the repository serves %s %s as %s %s; tell its owner, or use another version", m.Name, m.Version, dep.Name, version)
	}
	if !chartlock.IsExact(dep.Version) {
		b.warn("%s: dependency %s: the range %q gave %s and may give another version later; run `helm dependency update` and commit the lock",
			path.Join(s.Dir, s.tree.dependencyFile()), dep.Name, dep.Version, version)
	}
	return sub, nil
}

func (b *build) sibling(ctx context.Context, s *Source) (*tree, error) {
	b.siblings++
	defer func() { b.siblings-- }()
	if b.siblings > maxNesting {
		return nil, fault.Fixable("the charts depend on each other in a circle, or more than %d deep; remove a dependency", maxNesting)
	}
	for _, name := range s.dependencyNames() {
		if !slices.Contains(b.names, name) {
			b.names = append(b.names, name)
			clear(b.listings)
		}
	}
	return b.complete(ctx, s)
}

func (b *build) download(ctx context.Context, dep *helmchart.Dependency) (data []byte, version string, err error) {
	if b.Offline {
		return nil, "", errOffline
	}
	b.downloads++
	if b.downloads > maxDownloads {
		return nil, "", fault.Fixable("the chart has more than %d dependencies to download; vendor some in charts/", maxDownloads)
	}
	repository := dep.Repository
	if alias, ok := chartlock.RepositoryAlias(repository); ok {
		if repository, err = b.Credentials.repositoryURL(alias); err != nil {
			return nil, "", err
		}
	}
	switch scheme, _, _ := strings.Cut(repository, "://"); scheme {
	case "http", "https":
		return b.fromRepository(ctx, repository, dep)
	case "oci":
		return b.fromRegistry(ctx, repository, dep)
	default:
		return nil, "", fault.Fixable("the repository must start with https://, http://, oci:// or file://; for any other kind, vendor the chart in charts/")
	}
}

// checkSchema refuses what `helm package` refuses beyond its loader.
func checkSchema(s *Source) error {
	schema, ok := s.tree.files[schemaFile]
	if !ok {
		return nil
	}
	schema = text.TrimMark(schema)
	if invalid, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(schema, new(json.RawMessage))); ok {
		line := 1 + strings.Count(string(schema[:invalid.Offset]), "\n")
		return fault.Fixable("%s:%d: %v; make it valid JSON, in UTF-8", path.Join(s.Dir, schemaFile), line, invalid)
	}
	return nil
}
