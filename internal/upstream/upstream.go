// Package upstream reads the projects whose versions charts follow: the charts' own
// repository, a public one, or a private one that consents. What they say is untrusted.
package upstream

import (
	"cmp"
	"context"
	"errors"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
)

// Set opens each project once in a look.
type Set struct {
	App  *github.App
	Home *github.Repo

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
	// Editable lets its releases be given a link.
	Editable bool
}

// Open returns a project, a private one only with its consent.
func (s *Set) Open(ctx context.Context, name config.RepoName) (*Project, error) {
	if s.projects == nil {
		s.projects, s.failures = map[string]*Project{}, map[string]error{}
	}
	if known, err := s.projects[name.Key()], s.failures[name.Key()]; known != nil || err != nil {
		return known, err
	}
	p := &Project{
		Repo: s.Home, Home: name.Is(s.Home.Name), Grants: Grants{true, true, true},
		reader: s.Home.Name, spans: map[[2]string]span{}, files: map[[2]string][]byte{},
	}
	var err error
	if !p.Home {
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
	refusal := fault.Fixable("the releases of %s cannot be read. Check that this is its present name. If it is private, install the App on it and add this to its %s:\nshare:\n  - %s",
		name, config.Path, s.Home.Name)
	repo, err := s.App.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) {
		repo, err = s.Home.OpenPublic(ctx, name)
	}
	switch {
	case errors.Is(err, github.ErrNotInstalled), fault.IsFixable(err):
		return nil, Grants{}, refusal
	case err != nil || !repo.Installed():
		return repo, Grants{Quotable: true, Publishable: true}, err
	}
	file, err := repo.Config(repo.Watch(ctx, "consent"))
	if err != nil && !fault.IsFixable(err) {
		return nil, Grants{}, err
	}
	share, shared := cmp.Or(file, &config.File{}).SharedWith(s.Home.Party())
	if repo.Private && !shared {
		return nil, Grants{}, refusal
	}
	public := !repo.Private || share.Quote
	return repo, Grants{Quotable: public || s.Home.Private, Publishable: public, Editable: share.EditReleases}, nil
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
	if data = p.files[key]; data == nil {
		data, err = p.ReadFile(ctx, tag, name)
	}
	if err == nil {
		p.files[key] = data
	}
	return data, err
}
