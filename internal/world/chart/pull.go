package chart

import (
	"context"
	"net/url"
	"path"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
)

// IsReference reports whether a name is meant for Pull, unless a file has it.
func IsReference(name string) bool {
	return strings.Contains(name, "://") || strings.Count(name, "/") == 1 && strings.Contains(path.Base(name), "@")
}

// Pull downloads REPOSITORY/NAME@VERSION. The repository is a URL or one of Helm's names, and the version may be a range.
// After a URL it may be left out, for the newest. In a registry, a colon may stand for the @.
func (b Builder) Pull(ctx context.Context, reference string) (*Archive, error) {
	slash := strings.LastIndex(reference, "/")
	dep := &helmchart.Dependency{Repository: reference[:slash]}
	dep.Name, dep.Version, _ = strings.Cut(reference[slash+1:], "@")
	if name, tag, tagged := strings.Cut(dep.Name, ":"); tagged && strings.HasPrefix(reference, "oci://") {
		dep.Name, dep.Version = name, strings.ReplaceAll(tag, "_", "+")
	}
	if strings.HasSuffix(dep.Repository, ":/") || dep.Name == "" || strings.HasSuffix(dep.Name, ".tgz") {
		return nil, fault.Fixable("a published chart is named by its repository, as in https://example.com/charts/NAME@1.2.3 or oci://example.com/charts/NAME@1.2.3")
	}
	if !strings.Contains(reference, "://") {
		dep.Repository = "@" + dep.Repository
	}
	run := &build{Builder: b, names: []string{dep.Name}, listings: map[string]*index.Listing{}}
	data, _, err := run.download(ctx, dep)
	if err != nil {
		return nil, err
	}
	return Open(data)
}

// RepositoryOf returns the repository that a reference names, without a login or a query.
func RepositoryOf(reference string) string {
	repository := reference[:strings.LastIndex(reference, "/")]
	if address, err := url.Parse(repository); err == nil && address.Host != "" {
		return display(address)
	}
	return repository
}
