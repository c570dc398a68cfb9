package chart

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
)

// ErrNoSuchVersion is in Build's error when a dependency's repository does not
// exist, or lacks the chart or a version that fits.
var ErrNoSuchVersion = errors.New("no such version")

// absentError is an ErrNoSuchVersion with a text of its own.
type absentError struct{ error }

func (e absentError) Unwrap() []error { return []error{e.error, ErrNoSuchVersion} }

// fromRepository downloads a dependency from a repository with an index.yaml.
func (b *build) fromRepository(ctx context.Context, repository string, dep *helmchart.Dependency) (data []byte, version string, err error) {
	base, err := url.Parse(repository)
	if err != nil || base.Host == "" {
		return nil, "", fault.Fixable("the repository is not a valid URL; correct it")
	}
	base = base.JoinPath("/")
	login, err := b.Credentials.repositoryLogin(repository)
	if err != nil {
		return nil, "", err
	}
	client := b.HTTP
	if settings, err := login.tls(); err != nil {
		return nil, "", err
	} else if settings != nil && b.WithTLS != nil {
		client = b.WithTLS(settings)
		defer client.CloseIdleConnections()
	}
	get := func(target *url.URL, limit int64) ([]byte, error) {
		if login.PassCredentialsAll || target.Scheme == base.Scheme && target.Host == base.Host {
			return fetch(ctx, client, target, login, limit)
		}
		return fetch(ctx, client, target, repositoryEntry{}, limit)
	}

	key := base.String()
	if b.listings[key] == nil {
		indexURL := base.JoinPath("index.yaml")
		text, err := get(indexURL, maxIndexSize)
		if err != nil {
			return nil, "", err
		}
		if b.listings[key], err = index.Scan(bytes.NewReader(text), b.names...); err != nil {
			return nil, "", fmt.Errorf("%s: %w", display(indexURL), err)
		}
	}
	var versions []string
	byVersion := map[string]index.Listed{}
	for _, listed := range b.listings[key].Versions(dep.Name) {
		if _, repeated := byVersion[listed.Version]; len(listed.URLs) > 0 && listed.Version != "" && !repeated {
			versions, byVersion[listed.Version] = append(versions, listed.Version), listed
		}
	}
	listed, ok := byVersion[chartlock.BestVersion(versions, dep.Version)]
	if !ok {
		return nil, "", noVersion(display(base), dep, versions)
	}

	reference, err := url.Parse(listed.URLs[0])
	if err != nil {
		return nil, "", fault.Fixable("%s lists version %s with an invalid URL; tell its owner, or use another version", display(base), listed.Version)
	}
	target := base.ResolveReference(reference)
	if !reference.IsAbs() && base.RawQuery != "" {
		target.RawQuery = base.RawQuery
	}
	if target.Scheme == "oci" {
		// Such an index gives the digest of the archive or of the manifest; the pull checks both against the registry's.
		data, err = b.pull(ctx, target.Host+target.Path, listed.Version)
		return data, listed.Version, err
	}
	if data, err = get(target, maxChartSize); err != nil {
		return nil, "", err
	}
	if want := strings.TrimPrefix(listed.Digest, "sha256:"); want != "" && !strings.EqualFold(want, digest(data)) {
		return nil, "", fault.Fixable("%s does not match the digest in its index; tell the repository's owner, or vendor a copy that you trust in charts/", display(target))
	}
	return data, listed.Version, nil
}

func fetch(ctx context.Context, client *http.Client, target *url.URL, login repositoryEntry, limit int64) ([]byte, error) {
	place := display(target)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return nil, fault.Fixable("%s is not an HTTP URL; vendor the chart in charts/", place)
	}
	if login.Username != "" || login.Password != "" {
		req.SetBasicAuth(login.Username, login.Password)
	}
	if limit == maxChartSize {
		// Otherwise Go would unzip an archive that is served with Content-Encoding: gzip.
		req.Header.Set("Accept-Encoding", "identity")
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, networkError(place, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return nil, statusError(place, resp.StatusCode, time.Duration(min(max(seconds, 0), 3600))*time.Second)
	}
	if resp.ContentLength > limit {
		return nil, downloadTooLarge(place, limit)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return nil, networkError(place, err)
	}
	if int64(len(data)) > limit {
		return nil, downloadTooLarge(place, limit)
	}
	return data, nil
}

// display leaves out the parts of a URL that can hold a secret.
func display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func noVersion(place string, dep *helmchart.Dependency, versions []string) error {
	if len(versions) == 0 {
		return absentError{fault.Fixable("%s has no chart named %s; correct the name or the repository", place, dep.Name)}
	}
	return absentError{fault.Fixable("%s has no version that matches %q (its newest is %s); correct the version", place, dep.Version, chartlock.BestVersion(versions, ""))}
}

func downloadTooLarge(place string, limit int64) error {
	return fault.Fixable("%s is larger than the limit of %d MiB; vendor the chart in charts/", place, limit>>20)
}

func statusError(place string, status int, wait time.Duration) error {
	answer := fmt.Sprintf("%s answered %d %s", place, status, http.StatusText(status))
	switch {
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return fault.Passing(errors.New(answer), wait)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fault.Fixable("%s; check the name and, if the chart is private, log in with Helm (command line only) or vendor it in charts/", answer)
	case status == http.StatusNotFound:
		return absentError{fault.Fixable("%s; check the repository, the name and the version", answer)}
	default:
		return fault.Fixable("%s; check the repository, the name and the version", answer)
	}
}

func networkError(place string, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its text repeats the URL, query included
	}
	if fault.IsFixable(err) || errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s: %w", place, err)
	}
	if failed, ok := errors.AsType[*net.DNSError](err); ok && failed.IsNotFound {
		return fault.Fixable("%s: there is no host %s; correct the repository", place, failed.Name)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fault.Fixable("%s: %v; the server needs TLS with a trusted certificate", place, err)
	}
	return fault.Passing(fmt.Errorf("%s: %w", place, err), 0)
}
