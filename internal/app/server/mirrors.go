package server

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/world/git"
)

// keepMirror is how long a mirror is kept without being used.
const keepMirror = 14 * 24 * time.Hour

func newMirrors(o Options) (_ *git.Cache, err error) {
	mirrors := git.NewCache(filepath.Join(o.DataDir, "git"))
	mirrors.Route.Proxy = http.ProxyFromEnvironment
	if bundle := o.Network.Authorities.Bundle(); bundle != nil {
		if mirrors.Route.CABundle, err = filepath.Abs(filepath.Join(o.DataDir, "authorities.pem")); err == nil {
			err = os.WriteFile(mirrors.Route.CABundle, bundle, 0o600)
		}
	}
	return mirrors, err
}

func (s *Service) startTidying(ctx context.Context) {
	ctx, s.stopTidying = context.WithCancel(context.WithoutCancel(ctx))
	s.tidying.Go(func() {
		for {
			if err := s.TidyMirrors(ctx); err != nil && ctx.Err() == nil {
				s.options.Log.WithError(err).Warn("could not tidy the git mirrors")
			}
			select {
			case <-time.After(min(s.options.Resync, 10*time.Minute)):
			case <-ctx.Done():
				return
			}
		}
	})
}

// TidyMirrors deletes those that are unused, over the limit, or of a repository that is no longer served.
func (s *Service) TidyMirrors(ctx context.Context) error {
	missing, unknown := s.store.Missing(ctx)
	size, err := s.mirrors.Tidy(git.Bounds{
		UsedSince: time.Now().Add(-keepMirror), Bytes: s.options.MirrorBytes,
		// A key is a kind and a repository's id, and perhaps more, with hyphens between.
		Unwanted: func(key string) bool {
			_, rest, _ := strings.Cut(key, "-")
			number, _, _ := strings.Cut(rest, "-")
			id, err := strconv.ParseInt(number, 10, 64)
			return err == nil && slices.Contains(missing, id)
		},
	})
	s.metrics.mirrorBytes.Set(float64(size))
	if err != nil {
		return err
	}
	return unknown
}
