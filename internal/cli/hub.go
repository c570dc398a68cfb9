package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/actions"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/credentials"
	"github.com/chartwright/chartwright/internal/world/destination/branch"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/destination/s3"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
)

// hub is the GitHub server that the configuration's repositories are on.
type hub struct {
	// named is the server that the user chose, if they did.
	named config.WebURL
	// origin is the checkout's remote.
	origin string
}

func (h *hub) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(textFlag{value: &h.named, kind: "URL"}, "github-url",
		"the GitHub server that GITHUB_TOKEN is for; else "+envPrefix+"GITHUB_URL, GITHUB_SERVER_URL or "+github.PublicURL)
}

func (h *hub) chosen() string {
	return strings.TrimRight(cmp.Or(string(h.named), os.Getenv(envPrefix+"GITHUB_URL"), os.Getenv("GITHUB_SERVER_URL")), "/")
}

func (h *hub) url() string { return cmp.Or(h.chosen(), github.PublicURL) }

func (*hub) token() string { return cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN")) }

var (
	ownerAndName = regexp.MustCompile(`([^/:]+/[^/]+?)(\.git)?/?$`)
	remoteHost   = regexp.MustCompile(`^(?:\w+://)?(?:[^/]*@)?([^/:]+)[:/]`)
)

// repoOf returns the OWNER/NAME that a remote's address ends in, or "".
func repoOf(remote string) (name config.RepoName) {
	if match := ownerAndName.FindStringSubmatch(remote); match != nil {
		_ = name.UnmarshalText([]byte(match[1]))
	}
	return name
}

// remoteFor returns the address of a repository beside the checkout's origin, or else on the server.
func (h *hub) remoteFor(name config.RepoName) string {
	if !ownerAndName.MatchString(h.origin) {
		return h.url() + "/" + string(name) + ".git"
	}
	return ownerAndName.ReplaceAllString(h.origin, string(name)+"${2}")
}

// hosts reports whether the server has the repository. A token is never sent to a host that only a remote names.
func (h *hub) hosts(name config.RepoName) bool {
	server, err := url.Parse(h.url())
	host := remoteHost.FindStringSubmatch(h.remoteFor(name))
	return err == nil && host != nil && strings.EqualFold(host[1], server.Hostname())
}

func (h *hub) open(ctx context.Context, name config.RepoName) (*github.Repo, error) {
	switch {
	case h.token() == "":
		return nil, fault.Fixable("%s: %w; set GITHUB_TOKEN or GH_TOKEN", name, target.ErrNoAPI)
	case !h.hosts(name) && h.named == "":
		return nil, fault.Fixable("%s: %w, since the origin remote is not on %s; name its server with --github-url", name, target.ErrNoAPI, h.url())
	}
	user, err := github.NewUser(h.url(), h.token(), time.Now)
	if err != nil {
		return nil, err
	}
	return user.Open(ctx, name)
}

// read opens a repository for reading: with the token if that is for this server, and else as the public.
func (h *hub) read(ctx context.Context, name config.RepoName) (*github.Repo, error) {
	token := h.token()
	if !h.hosts(name) && h.named == "" {
		token = ""
	}
	user, err := github.NewUser(h.url(), token, time.Now)
	if err != nil {
		return nil, err
	}
	return user.Open(ctx, name)
}

func (h *hub) remote(name config.RepoName) git.Remote {
	remote := git.UserRemote(h.remoteFor(name))
	if token := h.token(); token != "" && remote.Login == nil && strings.HasPrefix(remote.URL, h.url()+"/") {
		remote.Login = func(context.Context, bool) (string, string, error) { return "x-access-token", token, nil }
	}
	return remote
}

// deps gives the configured destinations the user's own credentials, whichever ones the configuration names.
func (p *project) deps(h *hub, builder chart.Builder) target.Deps {
	h.origin = p.origin
	own := h.credentials(builder, nil)
	return target.Deps{
		HTTP: builder.HTTP, Now: time.Now, PlainHTTP: builder.PlainHTTP, Root: p.Root,
		GitHub: h.open, BucketAccess: own.BucketAccess, RegistryLogin: own.RegistryLogin, Signer: own.Signer, Cosign: own.Cosign,
		Render: func(ctx context.Context, archive *chart.Archive) ([]byte, error) {
			return render.Sandbox{}.Manifests(ctx, archive.Data)
		},
		Branch: func(ctx context.Context, name config.RepoName, place config.Place) (branch.Branch, error) {
			b, err := openRemote(ctx, h.remote(name), place)
			b.SignOff = p.config.Proposal.SignOff
			return b, err
		},
	}
}

// credentials returns the user's own. Only a command that signs brings the key.
func (h *hub) credentials(builder chart.Builder, keys *signing) credentials.Own {
	own := credentials.Own{BucketAccess: bucketAccess, Cosign: cosign.Own, PlainHTTP: builder.PlainHTTP}
	if own.Signer = func(context.Context, config.SecretName) (*chart.Signer, error) { return nil, nil }; keys != nil {
		own.Signer = keys.signer
	}
	own.RegistryLogin = func(ctx context.Context, settings config.OCI) (oci.Login, error) {
		host := settings.URL.Host()
		if host == "docker.io" {
			host = "registry-1.docker.io" // what Docker's logins know it as
		}
		login, err := builder.Credentials.RegistryLogin(ctx, host)
		if host == "ghcr.io" && login == (oci.Login{}) && actions.InWorkflow() && h.url() == github.PublicURL && h.token() != "" {
			return oci.Login{Username: "x-access-token", Password: h.token()}, err
		}
		return login, err
	}
	return own
}

func bucketAccess(context.Context, config.S3) (s3.Access, error) {
	access := s3.Access{KeyID: os.Getenv("AWS_ACCESS_KEY_ID"), Secret: os.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: os.Getenv("AWS_SESSION_TOKEN")}
	if endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")); endpoint != "" {
		if err := access.Endpoint.UnmarshalText([]byte(endpoint)); err != nil {
			return access, fmt.Errorf("AWS_ENDPOINT_URL: %w", err)
		}
	}
	if region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")); region != "" {
		if err := access.Region.UnmarshalText([]byte(region)); err != nil {
			return access, fmt.Errorf("AWS_REGION: %w", err)
		}
	}
	return access, nil
}
