package cli

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/runner"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/generate"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/netguard"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/wire"
)

type runOptions struct {
	packer
	hub        hub
	signing    signing
	repository config.RepoName
	appID      int64
	keyFile    string
	wait       time.Duration
	dryRun     bool
}

func (c *console) runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [--dry-run]",
		Short: "Do all that the App would do for one repository, with no server",
		Long: `Open and update proposals, answer commands, merge what is approved and publish it.
It goes by what GitHub has now, whichever event started it, and needs no checkout.

GITHUB_TOKEN is enough for a repository that publishes to itself. For another, add
a token in ` + github.OtherTokenVariable + `, or an App: ` + github.AppIDVariable + ` and
CHARTWRIGHT_PRIVATE_KEY. Registries, buckets and keys take the logins that publish does.`,
		Args: cobra.NoArgs,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.run(ctx, &o) }),
	}
	o.addFlags(cmd)
	o.hub.addFlags(cmd)
	o.signing.addKeyFlags(c, cmd)
	flags := cmd.Flags()
	flags.Var(textFlag{value: &o.repository, kind: "OWNER/NAME"}, "repository", "the repository; else GITHUB_REPOSITORY, or the origin remote's")
	flags.Int64Var(&o.appID, "app-id", 0, "the `ID` of an App to act as, wherever it is installed")
	flags.StringVar(&o.keyFile, "private-key-file", "", "the `FILE` with that App's private key")
	flags.DurationVar(&o.wait, "wait", 10*time.Minute, "wait up to this `TIME` in all for what ends by itself, such as a site's build")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print what would be done next, and write nothing")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		for _, name := range []string{"allow-network", "plain-http", "app-id", "private-key-file", "wait"} {
			err = errors.Join(err, fromEnvironment(flags.Lookup(name)))
		}
		return err
	}
	return atHomeInActions(cmd)
}

// access reads which repository the run is for, and what it reaches GitHub with.
func (o *runOptions) access(ctx context.Context) (access github.RunOptions, err error) {
	if named := os.Getenv("GITHUB_REPOSITORY"); o.repository == "" && named != "" {
		if err := o.repository.UnmarshalText([]byte(named)); err != nil {
			return access, usage("GITHUB_REPOSITORY: %w", err)
		}
	}
	if o.repository == "" {
		o.hub.origin = git.UserSetting(ctx, ".", "remote.origin.url")
		if o.repository = repoOf(o.hub.origin); o.repository == "" || !o.hub.hosts(o.repository) {
			return access, usage("no origin remote on %s says which repository this is for; name it with --repository, and its server with --github-url", o.hub.url())
		}
	}
	access = github.RunOptions{
		URL: o.hub.url(), Home: o.repository, Token: o.hub.token(), OtherToken: strings.TrimSpace(os.Getenv(github.OtherTokenVariable)),
		AppID: o.appID, Workflow: os.Getenv("GITHUB_WORKFLOW"), Rehearsal: o.dryRun,
	}
	switch hasKey := o.keyFile+os.Getenv(envPrefix+"PRIVATE_KEY") != ""; {
	case o.appID != 0:
		access.PrivateKey, err = secret("PRIVATE_KEY", o.keyFile)
	case hasKey:
		err = usage("an App's key is given without its id; set %s to the number on the App's settings page", github.AppIDVariable)
	case access.Token == "":
		err = usage("set GITHUB_TOKEN; in a workflow, give the step `GITHUB_TOKEN: ${{ github.token }}` under env")
	}
	return access, err
}

func (c *console) run(ctx context.Context, o *runOptions) error {
	access, err := o.access(ctx)
	if err != nil {
		return err
	}
	repos, err := github.NewRun(access)
	if err != nil {
		return err
	}
	defer repos.Close()
	scratch, err := os.MkdirTemp("", "chartwright-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	job, err := o.job(c, repos, git.NewCache(scratch))
	if err != nil {
		return err
	}
	pause := func(ctx context.Context, d time.Duration, why string) error {
		c.note("looking again in %s: %s", wire.Duration(d), notes.Line(why))
		return wire.Sleep(ctx, d)
	}
	report := runner.Runner{Job: job, Wait: o.wait, Pause: pause}.Run(ctx, o.repository)
	return c.reportRun(o.repository, o.dryRun, report)
}

func (o *runOptions) job(c *console, repos *github.Run, mirrors *git.Cache) (job release.Job, err error) {
	builder, err := o.builder()
	if err != nil {
		return job, err
	}
	// An Enterprise Server's Pages are on its own host or below it, often at a private address.
	server, _ := url.Parse(o.hub.url()) // it has been checked
	sites, _ := netguard.ParsePolicy(o.allow)
	sites.Own, sites.AllowHosts = true, append(sites.AllowHosts, server.Hostname(), "pages."+server.Hostname())

	own := o.hub.credentials(builder, &o.signing)
	own.Cosign = func(settings config.Cosign) (cosign.Signer, error) {
		if ref := os.Getenv("GITHUB_REF"); settings.IsKeyless() && ref != "" && !strings.HasPrefix(ref, "refs/heads/") {
			return cosign.Signer{}, fault.Fixable("a keyless signature would name a tag or a pull request, which nobody can pin; sign in a run on the default branch, as the workflow of init --workflow does")
		}
		return cosign.Own(settings)
	}
	var sandbox render.Sandbox
	return release.Job{
		Repos: repos, Mirrors: mirrors, Inspector: inspect.New(builder, sandbox), Sandbox: sandbox, HTTP: sites.Client(),
		Credentials: own.Set(), Cache: release.NewCache(), Generator: &generate.Runner{}, Log: c.logger(), Now: repos.Now,
	}, nil
}
