// Package releases keeps archives as the assets of GitHub releases. It always
// goes draft, upload, publish, which immutable releases demand, and takes up
// whatever an earlier attempt left half done.
package releases

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// draftMark ends the text of a draft of ours, and is removed on publication.
const draftMark = "<!-- chartwright:draft -->"

// draftSearch bounds the search for a draft, which no request finds by its tag.
// One that is missed only stays behind.
const draftSearch = 300

// Store implements destination.Host.
type Store struct {
	// Breaks returns what a release warns of above its text. It may be nil.
	Breaks func(*chart.Archive) []string
	// Install returns the lines that install an archive, in Markdown. It may be nil.
	Install  func(*chart.Archive) string
	Repo     *github.Repo
	Settings config.Releases
	Signer   *chart.Signer
	// Commit returns where an archive's tag goes. If it is nil, GitHub takes the default branch.
	Commit func(*chart.Archive) git.OID
	// Render returns the chart's manifests. Settings.Manifests needs it.
	Render func(context.Context, *chart.Archive) ([]byte, error)
}

// Put implements destination.Host.
func (s Store) Put(ctx context.Context, archive *chart.Archive) (destination.Hosted, error) {
	m := archive.Metadata
	tag, err := s.Settings.Name.Render(config.ReleaseFields{Name: m.Name, Version: m.Version, AppVersion: m.AppVersion})
	if err != nil {
		return destination.Hosted{}, fault.Fixable("%s: releases.name, for %s %s: %w", config.Path, m.Name, m.Version, err)
	}
	u := &upload{Store: s, tag: tag, archive: archive}
	if s.Settings.Manifests {
		// First, so that a chart which does not render leaves no draft.
		if u.manifests, err = s.Render(ctx, archive); err != nil {
			return destination.Hosted{}, err
		}
	}
	// A step that fails may have taken effect or met a rival, so each further try starts by reading.
	const tries = 5
	var hosted destination.Hosted
	try := 0
	err = destination.Retry(ctx, func() (err error) {
		hosted, err = u.attempt(ctx)
		try++
		if try < tries && mayHaveChanged(err) {
			return destination.ErrLostRace
		}
		return err
	})
	return hosted, err
}

func mayHaveChanged(err error) bool {
	if refusal, ok := errors.AsType[*github.Refusal](err); ok {
		return refusal.Status == http.StatusUnprocessableEntity
	}
	wait, passing := fault.RetryAfter(err)
	return errors.Is(err, github.ErrNotFound) || passing && wait == 0
}

// upload is one archive on its way into one release.
type upload struct {
	Store
	tag       string
	archive   *chart.Archive
	manifests []byte

	release  github.AssetRelease
	warnings []string
	// drafts are those of ours that were seen for the tag, of which at most one gets published.
	drafts []int64
}

func (u *upload) attempt(ctx context.Context) (destination.Hosted, error) {
	u.warnings = nil
	if err := u.findOrDraft(ctx); err != nil {
		return destination.Hosted{}, err
	}
	name := u.archive.FileName()
	held, err := u.attachArchive(ctx)
	if err == nil && u.Signer != nil {
		err = u.attachExtra(ctx, name+chart.ProvenanceSuffix, func() ([]byte, error) { return u.Signer.Sign(held) })
	}
	if err == nil && len(u.manifests) > 0 {
		err = u.attachExtra(ctx, strings.TrimSuffix(name, ".tgz")+".yaml", func() ([]byte, error) { return u.manifests, nil })
	}
	if err == nil && u.release.Draft {
		text := strings.TrimSpace(strings.Replace(u.release.Body, "\n\n"+draftMark, "", 1))
		latest := u.Settings.Latest && !u.isPrereleaseVersion() && !u.markPrerelease()
		u.release, err = u.Repo.PublishDraft(ctx, u.release, text, latest)
	}
	for _, id := range u.drafts {
		if err == nil && id != u.release.ID {
			err = u.Repo.DeleteDraft(ctx, id)
		}
	}
	if err != nil {
		return destination.Hosted{}, err
	}
	asset, found := u.asset(name)
	if !found || !asset.Whole() {
		return destination.Hosted{}, fmt.Errorf("%s in release %s: %w", name, u.tag, github.ErrNotFound)
	}
	return destination.Hosted{Archive: held, URL: asset.URL, Warnings: u.warnings}, nil
}

func (u *upload) isPrereleaseVersion() bool {
	version, _ := bump.ParseVersion(u.archive.Metadata.Version)
	return version.IsPrerelease()
}

func (u *upload) markPrerelease() bool {
	mode := u.Settings.Prerelease
	return mode == config.PrereleaseAlways || mode != config.PrereleaseNever && u.isPrereleaseVersion()
}

func (u *upload) findOrDraft(ctx context.Context) (err error) {
	if u.release, err = u.Repo.ReleaseByTag(ctx, u.tag); !errors.Is(err, github.ErrNotFound) {
		return err
	}
	recent, err := u.Repo.AssetReleases(ctx, draftSearch)
	if err != nil {
		return err
	}
	for _, release := range recent {
		if release.Tag != u.tag {
			continue
		}
		ours := release.Draft && strings.Contains(release.Body, draftMark)
		if ours {
			u.drafts = append(u.drafts, release.ID)
		}
		// A tag without the chart's name may be the app's, whose next release is not ours to publish.
		if release.Draft && !ours && !strings.Contains(u.tag, u.archive.Metadata.Name+"-"+u.archive.Metadata.Version) {
			return fault.Fixable("someone has drafted a release %s in %s; publish or delete that draft, or change releases.name", u.tag, u.Repo.Name)
		}
		// Rivals agree on the oldest.
		if u.release.ID == 0 || release.ID < u.release.ID {
			u.release = release
		}
	}
	if u.release.ID != 0 {
		return nil
	}
	text, err := u.text()
	if err != nil {
		return err
	}
	draft := github.Draft{Tag: u.tag, Name: u.tag, Body: text + "\n\n" + draftMark, Prerelease: u.markPrerelease(), GenerateNotes: u.Settings.GenerateNotes}
	if u.Commit != nil {
		draft.Commit = u.Commit(u.archive)
	}
	if u.release, err = u.Repo.CreateDraft(ctx, draft); err == nil {
		u.drafts = append(u.drafts, u.release.ID)
	} else if errors.As(err, new(github.UnknownCommitError)) {
		return fault.Fixable("%s does not have commit %s, which release %s is to tag; push it first", u.Repo.Name, draft.Commit.Short(), u.tag)
	}
	return err
}

func (u *upload) asset(name string) (github.Asset, bool) {
	i := slices.IndexFunc(u.release.Assets, func(a github.Asset) bool { return strings.EqualFold(a.Name, name) })
	if i < 0 {
		return github.Asset{}, false
	}
	return u.release.Assets[i], true
}

// attachArchive returns the archive that the release holds afterwards. An asset is never trusted by its name.
func (u *upload) attachArchive(ctx context.Context) (*chart.Archive, error) {
	name := u.archive.FileName()
	asset, found := u.asset(name)
	switch {
	case found && asset.Whole() && asset.Digest == "sha256:"+u.archive.Digest:
		return u.archive, nil
	case found && asset.Whole():
		return u.compare(ctx, asset)
	case u.release.Immutable:
		return nil, fault.Fixable("%s is immutable and lacks %s, which can no longer be added; release a new version", u.release.URL, name)
	}
	return u.archive, u.attach(ctx, name, u.archive.Data)
}

func (u *upload) compare(ctx context.Context, asset github.Asset) (*chart.Archive, error) {
	notOurs := fault.Fixable("%s in %s is not this chart's archive, and is not replaced; change releases.name, or raise the version", asset.Name, u.release.URL)
	if asset.Size > destination.MaxFileBytes {
		return nil, notOurs
	}
	data, err := u.Repo.DownloadAsset(ctx, asset)
	if err != nil {
		return nil, err
	}
	existing, err := chart.Open(data)
	if err != nil {
		return nil, notOurs
	}
	return existing, destination.MustMatch(existing, u.archive)
}

// attachExtra adds a file that goes with the archive, unless it is there.
func (u *upload) attachExtra(ctx context.Context, name string, content func() ([]byte, error)) error {
	if asset, found := u.asset(name); found && asset.Whole() {
		return nil
	}
	if u.release.Immutable {
		u.warnings = append(u.warnings, fmt.Sprintf("%s is immutable, so it stays without %s", u.release.URL, name))
		return nil
	}
	data, err := content()
	if err != nil {
		return err
	}
	return u.attach(ctx, name, data)
}

// attach uploads a file, in place of what a cut-off upload left.
func (u *upload) attach(ctx context.Context, name string, data []byte) error {
	if stump, found := u.asset(name); found {
		if err := u.Repo.DeleteAsset(ctx, stump); err != nil {
			return err
		}
	}
	asset, err := u.Repo.UploadAsset(ctx, u.release, name, data)
	u.release.Assets = slices.Insert(u.release.Assets, 0, asset)
	return err
}

// URLs returns the published assets that are named as archives of the charts.
func (s Store) URLs(ctx context.Context, charts []string) ([]string, error) {
	const everything = 1 << 30
	all, err := s.Repo.AssetReleases(ctx, everything)
	var urls []string
	for _, release := range all {
		for _, asset := range release.Assets {
			named := slices.ContainsFunc(charts, func(name string) bool { return strings.HasPrefix(asset.Name, name+"-") })
			if named && !release.Draft && asset.Whole() && destination.IsArchive(asset.Name) {
				urls = append(urls, asset.URL)
			}
		}
	}
	return urls, err
}
