package destination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// Address is how users reach a destination.
type Address struct {
	// URL is for `helm repo add`, or starts with oci://.
	URL string
	// Alias is the name to add the repository under.
	Alias string
	// Token is set where Helm must log in with the user's GitHub token.
	Token bool
	// PlainHTTP is set for a registry without TLS.
	PlainHTTP bool
	// Private is set for a registry that gives the chart only to those who log in.
	Private bool
}

// releaseName returns one that Helm takes, which not every chart's name is.
func releaseName(chart string) string {
	const longest = 53
	name := cmp.Or(config.Alias(chart), "chart")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// Install says how to get a version that is being served.
type Install struct {
	Address
	Version
	Library bool
	// Verification is zero unless the version is signed with cosign.
	Verification Verification
}

// Verification says how to check a signature.
type Verification struct {
	Command string
	// Issuer and Subject are the regular expressions that Flux takes for a keyless one.
	Issuer, Subject string
}

func (v Verification) body() string {
	if v.Command == "" {
		return ""
	}
	body := "\nTo verify its signature:\n" + notes.Block("sh", v.Command)
	if v.Subject != "" {
		identity := fmt.Sprintf("verify:\n  provider: cosign\n  matchOIDCIdentity:\n    - issuer: %s\n      subject: %s", edit.Inline(v.Issuer), edit.Inline(v.Subject))
		body += "\nOr in Flux:\n" + notes.Block("yaml", identity)
	}
	return body
}

// AddCommand returns the line that makes the repository known to Helm. It also works for someone who has added it before, with another token.
func (a Address) AddCommand() string {
	add := fmt.Sprintf("helm repo add %s %s --force-update", notes.ShellWord(a.Alias), notes.ShellWord(a.URL))
	if a.Token {
		return `printf %s "$GITHUB_TOKEN" | ` + add + " --username x-access-token --password-stdin"
	}
	return add
}

// Command returns the line that installs the version, once the repository is known.
func (i Install) Command() string {
	from := i.Alias
	if i.isRegistry() {
		from = i.URL
	}
	command := fmt.Sprintf("helm upgrade --install %s %s --version %s", releaseName(i.Chart), notes.ShellWord(from+"/"+i.Chart), notes.ShellWord(i.Version.Version))
	if i.PlainHTTP {
		command += " --plain-http"
	}
	return command
}

func (a Address) isRegistry() bool { return strings.HasPrefix(a.URL, "oci://") }

// Lines returns what a user needs, and its language: commands, or a dependency for a library.
func (i Install) Lines() (language, text string) {
	switch {
	case i.Library:
		return "yaml", fmt.Sprintf("dependencies:\n  - name: %q\n    version: %q\n    repository: %q", i.Chart, i.Version.Version, i.URL)
	case i.isRegistry() && i.Private:
		return "sh", i.loginCommand() + "\n" + i.Command()
	case i.isRegistry():
		return "sh", i.Command()
	}
	return "sh", i.AddCommand() + "\n" + i.FreshCommands()
}

// FreshCommands returns the lines that install the version for someone whose copy of the index may be older.
func (i Install) FreshCommands() string {
	return fmt.Sprintf("helm repo update %s\n%s", notes.ShellWord(i.Alias), i.Command())
}

func (a Address) loginCommand() string {
	login := "helm registry login " + notes.ShellWord(config.RegistryURL(a.URL).Host())
	if a.PlainHTTP {
		login += " --plain-http"
	}
	return login
}

// Trial returns lines that try the version without a cluster.
func (i Install) Trial() string {
	chart := notes.ShellWord(i.Alias+"/"+i.Chart) + " --version " + notes.ShellWord(i.Version.Version)
	return fmt.Sprintf("%s\nhelm search repo %s --versions\nhelm pull %s\nhelm template %[3]s", i.AddCommand(), notes.ShellWord(i.Alias), chart)
}

// Body returns the announcement, in Markdown.
func (i Install) Body(destination string) string {
	body := fmt.Sprintf("**%s %s** is published to %s.\n%s", notes.Text(i.Chart), notes.Text(i.Version.Version), notes.Code(destination), notes.Block(i.Lines())) + i.Verification.body()
	if !i.Private {
		return body
	}
	place := map[string]string{"ghcr.io": "the package's settings on GitHub", "quay.io": "the repository's settings on Quay"}[config.RegistryURL(i.URL).Host()]
	return fmt.Sprintf("%s\nIt can be pulled only with a login. If it is meant for everyone, make it public in %s.", body, cmp.Or(place, "the registry's settings"))
}

// Pull does what `helm pull` does, without any login. If the version is not
// there yet, or not with that digest, the error is passing and wraps ErrNotServed.
func Pull(ctx context.Context, client *http.Client, base string, v Version, digest string) (*chart.Archive, error) {
	archive, err := pull(ctx, client, strings.TrimRight(base, "/")+"/index.yaml", v)
	if err == nil && digest != "" && archive.Digest != strings.TrimPrefix(digest, "sha256:") {
		err = fmt.Errorf("%s is %w: %s gives another archive than was published", v, ErrNotServed, base)
	}
	if errors.Is(err, ErrNotServed) {
		return nil, fault.Passing(err, 0)
	}
	return archive, err
}

func pull(ctx context.Context, client *http.Client, address string, v Version) (*chart.Archive, error) {
	file, err := Spool(func(w io.Writer) error { return Download(ctx, client, address, w) })
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listed, found, err := index.Lookup(file, v.Chart, v.Version)
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %s is not a chart index", v, ErrNotServed, address)
	}
	if !found || len(listed.URLs) == 0 {
		return nil, fmt.Errorf("%s is %w: %s does not list it", v, ErrNotServed, address)
	}
	link, err := url.Parse(address)
	if err == nil {
		link, err = link.Parse(listed.URLs[0])
	}
	if err != nil {
		return nil, fault.Fixable("in %s, the URL of %s is malformed; correct it", address, v)
	}
	return DownloadArchive(ctx, client, link.String())
}

// Archive returns the archive that the index names for a version, from the store if it is there.
func (r Repository) Archive(ctx context.Context, v Version) (*chart.Archive, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	file, listing, err := scan(ctx, r.Store, view, selecting([]Version{v}))
	if err != nil {
		return nil, err
	}
	if file != nil {
		defer file.Close()
	}
	listed, found := Find(listing, v.Chart, v.Version)
	if !found {
		return nil, fault.Passing(fmt.Errorf("%s is %w: %s does not list it", v, ErrNotServed, r.Store), 0)
	}
	archive, err := (&update{Repository: r, view: view}).locate(ctx, listed)
	lost, isLost := errors.AsType[lostError](err)
	if !isLost {
		return archive, err
	}
	err = fault.Fixable("%s lists %s, but its archive cannot be read (%w); restore the archive, or correct the entry", r.Store, v, lost.error)
	if errors.Is(err, ErrNotServed) {
		// The server that keeps it may only be down.
		return nil, fault.Passing(err, 0)
	}
	return nil, err
}
