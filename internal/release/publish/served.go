package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/github"
)

// sitePoll is the least pause between two reads of a site that is awaited.
const sitePoll = 10 * time.Second

// served says how to install a version once users can get its very archive, and until then what to tell them.
func (s *inTransit) served(ctx context.Context) (destination.Install, error) {
	d := s.to
	if d.site != nil {
		return d.site.served(ctx, s)
	}
	install, err := d.target.Served(ctx, s.version())
	if err == nil {
		return install, nil
	}
	advice := fmt.Sprintf("Let anyone read the bucket, or in %s set url to where it is served", config.Path)
	if d.settings.OCI != nil {
		advice = "Check that the credential may pull, too"
	}
	return install, notServed(err, d.from.Now().Sub(s.state.Record.Updated), advice)
}

func (s *site) served(ctx context.Context, sent *inTransit) (destination.Install, error) {
	address, err := s.location(ctx)
	if err != nil {
		return destination.Install{}, err
	}
	v := sent.version()
	install, reason := s.pages.Served(ctx, v)
	if reason == nil || address.Token {
		return install, reason // no build stands between a branch and its raw files
	}
	listed, _ := destination.Find(s.listing, v.Chart, v.Version)
	waited := s.from.Now().Sub(listed.Created)
	if s.settings.Pages.PullRequest {
		waited = s.from.Now().Sub(sent.state.Record.Updated) // the entry is as old as its pull request
	}
	if err := s.pages.FollowBuild(ctx, waited, sent.retry); err != nil {
		return install, err
	}
	grant := "give the App write access to Pages"
	if s.repo.Bot.Shared {
		grant = github.Grant("pages: write")
	}
	return install, notServed(reason, waited, fmt.Sprintf("Look at %s/deployments; if no build starts, %s, or push a commit as an admin", s.repo.URL, grant))
}

// notServed is the wait for a version that users cannot get yet. It is shown once patience cannot help.
func notServed(reason error, waited time.Duration, advice string) error {
	if !fault.IsFixable(reason) && waited <= target.Overdue {
		return hold.Hold{Reason: hold.NotServed, Detail: "waiting for the site: " + reason.Error(), Retry: sitePoll}.Stop()
	}
	text := "its address does not answer" // a network's error is worded differently each time
	if fault.IsFixable(reason) || errors.Is(reason, destination.ErrNotServed) {
		text = reason.Error()
	}
	return hold.Hold{Reason: hold.NotServed, Detail: fmt.Sprintf("it is pushed, but users cannot get it: %s. %s", text, advice), Retry: time.Minute}.Problem()
}
