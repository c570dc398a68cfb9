package cli

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// project is a checkout with the configuration that its rules come from.
type project struct {
	*workspace.Workspace
	console *console
	// config is nil if there is none.
	config *config.File
	// clone is nil outside of git, and noClone then says why.
	clone   *git.Checkout
	noClone error
	origin  string
}

// openCheckout opens the work tree that holds dir, or dir itself outside of git, and reads no configuration yet.
func (c *console) openCheckout(ctx context.Context, dir string) (*project, error) {
	tree, err := workspace.OpenRoot(ctx, dir)
	if err != nil {
		return nil, err
	}
	p := &project{Workspace: tree, console: c}
	p.clone, p.noClone = git.OpenCheckout(ctx, tree.Root)
	if p.clone != nil {
		p.origin = git.UserSetting(ctx, tree.Root, "remote.origin.url")
	}
	return p, nil
}

// openProject opens a checkout that must have a configuration.
func (c *console) openProject(ctx context.Context, dir string) (*project, error) {
	p, err := c.openCheckout(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err = p.readRules(ctx); err == nil && p.config == nil {
		err = missingConfig(p.Workspace)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func missingConfig(tree *workspace.Workspace) error {
	names, _ := fs.Glob(tree.FS, ".*/*")
	if err := config.Misnamed(names); err != nil {
		return err
	}
	return fault.Fixable("%s has no %s; add one", tree.Root, config.Path)
}

// Close releases the work tree and the clone.
func (p *project) Close() {
	p.Workspace.Close()
	if p.clone != nil {
		p.clone.Close()
	}
}

// readRules reads the configuration, and finds the branches that its patterns stand for.
func (p *project) readRules(ctx context.Context) error {
	if err := p.readConfig(ctx); err != nil || p.config == nil || !p.config.HasPatterns() || p.clone == nil {
		return err
	}
	tips, err := p.clone.Branches(ctx)
	main := append(p.clone.DefaultBranches(ctx), "HEAD")[0]
	if tip := p.clone.Resolve(ctx, main); tip != "" && err == nil {
		repo := &source.Repository{Git: p.clone.Repo, Config: p.config, Branch: strings.TrimPrefix(main, "origin/")}
		err = repo.FindLines(ctx, tip, tips)
		p.config = repo.Config
	}
	return err
}

// readConfig takes the configuration from the default branch, as the App does, so that a pull request cannot
// remove its own gate and an old release branch needs no copy. Only an uncommitted edit comes before that.
func (p *project) readConfig(ctx context.Context) (err error) {
	if p.clone == nil || p.clone.Resolve(ctx, "HEAD") == "" {
		p.config, err = configIn(p.FS)
		return err
	}
	edited, err := p.clone.IsEdited(ctx, config.Path)
	if err != nil {
		return err
	}
	if edited {
		p.console.note("the rules come from the uncommitted edit of %s", config.Path)
		p.config, err = configIn(p.FS)
		return err
	}
	for _, branch := range p.clone.DefaultBranches(ctx) {
		files, err := p.clone.Snapshot(ctx, p.clone.Resolve(ctx, branch))
		if err != nil {
			return err
		}
		theirs, err := readConfigData(files)
		if theirs == nil && err == nil {
			continue
		}
		if ours, _ := readConfigData(p.FS); sameLines(ours, theirs) {
			break
		}
		if err == nil {
			p.config, err = config.Parse(config.Path, theirs)
		}
		if err == nil {
			p.console.note("the rules come from %s on %s, which differs from this branch's", config.Path, branch)
			return nil
		}
		// Otherwise the pull request that mends the file could never pass.
		p.console.warn("%s on %s is passed over, since it is invalid", config.Path, branch)
	}
	p.config, err = configIn(p.FS)
	return err
}

// sameLines takes no notice of the line ends that git may have converted.
func sameLines(a, b []byte) bool { return a != nil && b != nil && forge.SameText(string(a), string(b)) }

// readConfigData returns nil if there is no configuration.
func readConfigData(files fs.FS) ([]byte, error) {
	file, err := source.ReadOptionalFile(files, config.Path)
	if len(file.Data) > config.MaxBytes {
		return nil, overLimit(config.Path, config.MaxBytes)
	}
	return file.Data, err
}

// configIn returns nil if there is no configuration.
func configIn(files fs.FS) (*config.File, error) {
	data, err := readConfigData(files)
	if data == nil || err != nil {
		return nil, err
	}
	return config.Parse(config.Path, data)
}

// line returns the maintenance branch that --line names or else that is checked out, or "" for any other branch.
func (p *project) line(ctx context.Context, named config.Branch) (config.Branch, error) {
	if named != "" && !slices.Contains(p.config.Branches(), named) {
		return "", usage("--line: %s names no line on branch %s", config.Path, named)
	}
	if named != "" || p.clone == nil {
		return named, nil
	}
	return p.lineNamed(p.clone.Branch(ctx)), nil
}

// lineNamed returns the maintenance branch that a ref stands for, or "".
func (p *project) lineNamed(ref string) config.Branch {
	for _, prefix := range []string{"", "origin/", "refs/heads/", "refs/remotes/origin/"} {
		if name, ok := strings.CutPrefix(ref, prefix); ok && slices.Contains(p.config.Branches(), config.Branch(name)) {
			return config.Branch(name)
		}
	}
	return ""
}

// branch returns the default branch or a line, still to be loaded. A line knows which versions the default branch has taken, if the clone has that.
func (p *project) branch(ctx context.Context, line config.Branch) (*source.Repository, error) {
	repo := &source.Repository{Home: repoOf(p.origin), Config: p.config, Now: time.Now}
	if p.clone != nil {
		repo.Git = p.clone.Repo
	}
	if line == "" {
		return repo, nil
	}
	if p.clone != nil {
		if branches := p.clone.DefaultBranches(ctx); len(branches) > 0 {
			if err := repo.LoadCharts(ctx, p.clone.Resolve(ctx, branches[0])); err != nil {
				return nil, err
			}
			withLines := slices.DeleteFunc(slices.Clone(repo.Charts), func(c *source.Chart) bool { return len(c.Lines) == 0 })
			if err := repo.LoadHistories(ctx, withLines); err != nil {
				return nil, err
			}
		}
	}
	return repo.OnLine(line), nil
}

// workTree loads the charts as the work tree has them, on top of the last commit if there is one. Their histories are still to be loaded.
func (p *project) workTree(ctx context.Context, named config.Branch) (*source.Repository, error) {
	line, err := p.line(ctx, named)
	if err != nil {
		return nil, err
	}
	repo, err := p.branch(ctx, line)
	if err != nil {
		return nil, err
	}
	var head git.OID
	if p.clone != nil {
		head = p.clone.Resolve(ctx, "HEAD")
	} else if p.InGit {
		p.console.warn("the charts' history is left out: %v", p.noClone)
	}
	p.console.warnOfLinkedCharts(p.FS, p.config)
	repo.Work = p.FS
	return repo, repo.LoadCharts(ctx, head)
}

// chartNames returns the names of the work tree's charts that can be read.
func (p *project) chartNames(ctx context.Context) (names []string, err error) {
	repo := &source.Repository{Config: p.config, Work: p.FS}
	err = repo.LoadCharts(ctx, "")
	for _, c := range repo.Charts {
		if c.Broken == nil {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
