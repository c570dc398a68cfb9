// Package upstream reads the projects whose versions charts follow: the charts' own
// repository, a public one, or a private one that consents. What they say is untrusted.
package upstream

import (
	"cmp"
	"context"
	"errors"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Opener opens repositories under one identity: the App's, or a token's.
type Opener interface {
	Open(ctx context.Context, name config.RepoName) (*github.Repo, error)
}

// Set opens each project once in a look.
type Set struct {
	App  Opener
	Home *github.Repo
	// As takes the place of both for a person, who reads with their own rights and needs no consent.
	As func(context.Context, config.RepoName) (*github.Repo, error)

	projects map[string]*Project
	failures map[string]error
}

// Project is a repository whose versions charts follow.
type Project struct {
	*github.Repo
	// Home is set if it is the charts' own repository.
	Home bool
	Grants

	reader         config.RepoName
	releases, tags []bump.Release
	spans          map[[2]string]span
	files          map[[2]string][]byte
}

// Grants is what a project lets a chart's repository do, beyond reading its versions.
type Grants struct {
	// Quotable lets its titles, labels and notes appear on the proposal, and Publishable in the published chart.
	Quotable, Publishable bool
}

// Open returns a project, a private one only with its consent.
func (s *Set) Open(ctx context.Context, name config.RepoName) (*Project, error) {
	if s.projects == nil {
		s.projects, s.failures = map[string]*Project{}, map[string]error{}
	}
	if known, err := s.projects[name.Key()], s.failures[name.Key()]; known != nil || err != nil {
		return known, err
	}
	p := &Project{Grants: Grants{true, true}, spans: map[[2]string]span{}, files: map[[2]string][]byte{}}
	var err error
	switch {
	case s.As != nil:
		p.Repo, err = s.As(ctx, name)
	case name.Is(s.Home.Name):
		p.Repo, p.Home = s.Home, true
	default:
		p.reader = s.Home.Name
		p.Repo, p.Grants, err = s.openOther(ctx, name)
	}
	if err != nil {
		s.failures[name.Key()] = err
		return nil, err
	}
	s.projects[name.Key()] = p
	return p, nil
}

// Opened returns a project that Open has returned.
func (s *Set) Opened(name config.RepoName) *Project { return s.projects[name.Key()] }

// openOther refuses in the same words whatever the cause, so it tells nothing about what exists.
func (s *Set) openOther(ctx context.Context, name config.RepoName) (*github.Repo, Grants, error) {
	refusal := fault.Fixable("the releases of %s cannot be read. Check that this is its present name. If it is private, see that %s, and add this to its %s:\nshare:\n  - %s",
		name, s.Home.Reach(), config.Path, s.Home.Name)
	repo, err := s.App.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) {
		repo, err = s.Home.OpenPublic(ctx, name)
	}
	switch {
	case errors.Is(err, github.ErrNotInstalled), fault.IsFixable(err):
		return nil, Grants{}, refusal
	case err != nil || !repo.Private:
		return repo, Grants{Quotable: true, Publishable: true}, err
	}
	share, shared, err := s.shared(ctx, repo)
	if err == nil && !shared {
		err = refusal
	}
	return repo, Grants{Quotable: share.Quote || s.Home.Private, Publishable: share.Quote}, err
}

func (s *Set) shared(ctx context.Context, repo *github.Repo) (config.Share, bool, error) {
	file, err := repo.Config(repo.Watch(ctx, "consent"))
	if err != nil && !fault.IsFixable(err) {
		return config.Share{}, false, err
	}
	share, shared := cmp.Or(file, &config.File{}).SharedWith(s.Home.Identity())
	return share, shared, nil
}

// MayEdit reports whether a project lets its releases be given a link.
func (s *Set) MayEdit(ctx context.Context, p *Project) (bool, error) {
	if p.Home || !p.Installed() {
		return p.Home, nil
	}
	share, _, err := s.shared(ctx, p.Repo)
	return share.EditReleases, err
}

// Files lists the files at a tag. A copy is published with the chart, so a private project must allow that.
func (p *Project) Files(ctx context.Context, tag string) (map[string]int64, error) {
	if !p.Publishable {
		return nil, fault.Fixable("%s is private, so its files are not copied into a chart unless its %s says:\nshare:\n  - {repo: %s, quote: true}", p.Name, config.Path, p.reader)
	}
	sizes, err := p.FileSizes(ctx, tag)
	if errors.Is(err, github.ErrNotFound) {
		return nil, fault.Fixable("%s has no tag %s to copy from; push it, or delete its release", p.Name, tag)
	}
	return sizes, err
}

// File returns one of the Files.
func (p *Project) File(ctx context.Context, tag, name string) (data []byte, err error) {
	key := [2]string{tag, name}
	data = p.files[key]
	if data == nil {
		data, err = p.ReadFile(ctx, tag, name)
	}
	if err == nil {
		p.files[key] = data
	}
	return data, err
}
