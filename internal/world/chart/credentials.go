package chart

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"strings"

	"helm.sh/helm/v3/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Credentials names the files in which Helm keeps a person's logins and
// repository names. They are read only when a download needs them. A nil
// *Credentials knows none.
type Credentials struct {
	RepositoryConfig string // written by `helm repo add`
	RegistryConfig   string // written by `helm registry login`
	Docker           bool   // fall back on Docker's logins, as Helm does
}

// UserCredentials returns the files that the helm program would use.
func UserCredentials() *Credentials {
	return &Credentials{
		RepositoryConfig: cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml")),
		RegistryConfig:   cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json")),
		Docker:           true,
	}
}

type repositoryEntry struct {
	Name               string `json:"name"`
	URL                string `json:"url"`
	Username           string `json:"username"`
	Password           string `json:"password"`
	PassCredentialsAll bool   `json:"pass_credentials_all"`
	CAFile             string `json:"caFile"`
	CertFile           string `json:"certFile"`
	KeyFile            string `json:"keyFile"`
	SkipVerify         bool   `json:"insecure_skip_tls_verify"`
}

// tls returns nil if `helm repo add` was given no such settings.
func (e repositoryEntry) tls() (*tls.Config, error) {
	hasKey := e.CertFile != "" && e.KeyFile != ""
	if e.CAFile == "" && !hasKey && !e.SkipVerify {
		return nil, nil
	}
	settings := &tls.Config{InsecureSkipVerify: e.SkipVerify, MinVersion: tls.VersionTLS12}
	if hasKey {
		pair, err := tls.LoadX509KeyPair(e.CertFile, e.KeyFile)
		if err != nil {
			return nil, fault.Fixable("Helm's repository %s has a client certificate that cannot be read (%v); add it again with helm repo add --force-update", e.Name, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	if e.CAFile != "" {
		data, _ := os.ReadFile(e.CAFile)
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(data) {
			return nil, fault.Fixable("Helm's repository %s names %s, from which no PEM certificate can be read; add it again with helm repo add --force-update", e.Name, e.CAFile)
		}
	}
	return settings, nil
}

func (c *Credentials) repositories() ([]repositoryEntry, error) {
	if c == nil || c.RepositoryConfig == "" {
		return nil, nil
	}
	var file struct {
		Repositories []repositoryEntry `json:"repositories"`
	}
	data, err := os.ReadFile(c.RepositoryConfig)
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Fixable("%s: %v; repair or remove Helm's list of repositories", c.RepositoryConfig, err)
	}
	return file.Repositories, nil
}

func (c *Credentials) repositoryURL(alias string) (string, error) {
	entries, err := c.repositories()
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if entry.Name == alias {
			return entry.URL, nil
		}
	}
	return "", fault.Fixable("the repository name %q is known only where `helm repo add` defined it; write the URL instead, or commit a lock", alias)
}

func (c *Credentials) repositoryLogin(repository string) (repositoryEntry, error) {
	entries, err := c.repositories()
	for _, entry := range entries {
		if strings.TrimRight(entry.URL, "/") == strings.TrimRight(repository, "/") {
			return entry, nil
		}
	}
	return repositoryEntry{}, err
}

// RegistryLogin returns the login for an OCI registry, which is empty if there is none.
func (c *Credentials) RegistryLogin(ctx context.Context, host string) (auth.Credential, error) {
	if c == nil {
		return auth.EmptyCredential, nil
	}
	var store credentials.Store
	store, err := credentials.NewStore(c.RegistryConfig, credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, fault.Fixable("%s: %v; log in again with `helm registry login`", c.RegistryConfig, err)
	}
	if c.Docker {
		if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
			store = credentials.NewStoreWithFallbacks(store, docker)
		}
	}
	login, err := credentials.Credential(store)(ctx, host)
	if err != nil {
		return auth.EmptyCredential, fault.Fixable("cannot read the login for %s: %v; log in again with `helm registry login`", host, err)
	}
	return login, nil
}
