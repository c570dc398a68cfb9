package server

import (
	"context"
	"os"

	"github.com/chartwright/chartwright/internal/app/doctor"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Diagnose checks what a service with these options would meet. It leaves the
// data directory and the database alone, so it can run beside that service.
func Diagnose(ctx context.Context, o Options, polls bool, repos []config.RepoName) (_ *doctor.Doctor, err error) {
	if o.DataDir, err = os.MkdirTemp("", "chartwright-doctor"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(o.DataDir)
	s := &Service{options: o}
	o.GitHub.TLS = o.Network.Authorities.TLS()
	if s.app, err = github.NewApp(o.GitHub); err != nil {
		return nil, err
	}
	defer s.app.Close()
	if s.mirrors, err = newMirrors(o); err != nil {
		return nil, err
	}
	d := &doctor.Doctor{GitHub: s.app, Job: s.job(), Polls: polls}
	d.Run(ctx, repos)
	return d, ctx.Err()
}
