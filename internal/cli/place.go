package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/catalogue"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/directory"
	"github.com/chartwright/chartwright/internal/world/destination/target"
)

// placeFlags choose the chart repositories that a command works on: a local
// one, a git branch, or else those of the configuration.
type placeFlags struct {
	packer
	hub    hub
	local  string
	remote string
	pages  config.Pages
	// together, if set, is called last where several destinations are configured. It gets
	// those that did not fail, registries included, by their names and targets alone.
	together func(*project, []place) error
}

// place is one chart repository.
type place struct {
	name string
	destination.Repository
	// target and project are set for a configured one.
	target  target.Target
	project *project
}

func (f *placeFlags) addFlags(cmd *cobra.Command) {
	f.packer.addFlags(cmd)
	f.hub.addFlags(cmd)
	f.pages = config.Pages{Branch: config.DefaultPagesBranch, Dir: config.Root}
	flags := cmd.Flags()
	flags.StringVar(&f.remote, "repo", "", "the charts repository: any `GIT_URL` or path that git can reach")
	flags.Var(textFlag{&f.pages.Branch, "BRANCH", string(f.pages.Branch)}, "branch", "the branch that holds index.yaml")
	flags.Var(textFlag{&f.pages.Dir, "DIR", string(f.pages.Dir)}, "dir", "the directory on that branch")
}

func (f *placeFlags) check(cmd *cobra.Command) error {
	switch changed := cmd.Flags().Changed; {
	case f.local != "" && f.remote != "":
		return usage("both %s and --repo are given; keep one", f.local)
	case f.remote == "" && (changed("branch") || changed("dir")):
		return usage("--branch and --dir need --repo")
	case f.local+f.remote == "" && changed("url"):
		return usage("--url needs a directory or --repo; a configured destination has its own")
	}
	return nil
}

// each calls use for every place. A failure at one holds up no other.
func (f *placeFlags) each(ctx context.Context, c *console, builder chart.Builder, use func(place) error) error {
	repository := destination.Repository{URL: string(f.pages.URL), HTTP: builder.HTTP, Now: time.Now, Derive: catalogue.Follow}
	switch {
	case f.local != "":
		info, err := os.Stat(f.local)
		if errors.Is(err, fs.ErrNotExist) {
			return fault.Fixable("%s does not exist; check the path", f.local)
		} else if err != nil {
			return err
		}
		store := directory.Directory{IndexFile: f.local}
		if info.IsDir() {
			store.IndexFile = filepath.Join(f.local, "index.yaml")
		}
		repository.Store = store
		return use(place{name: f.local, Repository: repository})
	case f.remote != "":
		store, err := openBranch(ctx, f.remote, f.pages.Place())
		if err != nil {
			return err
		}
		defer store.Repo.Close()
		repository.Store = store
		return use(place{name: store.Name, Repository: repository})
	}
	return f.eachConfigured(ctx, c, builder, use)
}

func (f *placeFlags) eachConfigured(ctx context.Context, c *console, builder chart.Builder, use func(place) error) error {
	p, err := c.openPublishing(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	deps := p.deps(&f.hub, builder)
	together := f.together != nil && len(p.config.Publish) > 1
	var (
		failures []error
		sound    []place
	)
	for _, d := range p.config.Publish {
		if d.OCI != nil && !together {
			c.warn("%s is passed over: a registry has no index", d)
			continue
		}
		t, err := target.Open(ctx, d, deps)
		if indexed, ok := t.(target.Indexed); ok && err == nil {
			err = indexed.Use(ctx, func(r destination.Repository) error { return use(place{d.String(), r, t, p}) })
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", d, err))
			continue
		}
		sound = append(sound, place{name: d.String(), target: t})
	}
	if len(sound)+len(failures) == 0 {
		return fault.Fixable("%s names no destination with an index", config.Path)
	}
	if together {
		failures = append(failures, f.together(p, sound))
	}
	return errors.Join(failures...)
}
