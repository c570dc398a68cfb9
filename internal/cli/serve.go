package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	stdlog "log"
	"os"
	"runtime/debug"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/app/queue"
	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/app/status"
	"github.com/chartwright/chartwright/internal/decide/config"
)

type serveOptions struct {
	server.Options
	keyFile, secretFile  string
	databaseFile, caFile string
	credentialsFile      string
	passwordFile         string
	mirrorMiB            uint32
	allow                []string
	level                logrus.Level
	logFormat            format
	grace                time.Duration
	publicURL            config.WebURL
	poll                 bool
	// given reports whether a flag or its variable is set.
	given func(flag string) bool
}

func newServeOptions() *serveOptions {
	return &serveOptions{level: logrus.InfoLevel, logFormat: textFormat}
}

func (c *console) serveCommand() *cobra.Command {
	o := newServeOptions()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App. It takes deliveries at POST ` + server.WebhookPath + `. With no
credentials it prints a link to a page that creates the App, and stores them.

Every flag is also a variable: --app-id is CHARTWRIGHT_APP_ID. The two secrets come
from files, or from CHARTWRIGHT_PRIVATE_KEY and CHARTWRIGHT_WEBHOOK_SECRET. A Postgres
URL, in a file or in CHARTWRIGHT_DATABASE_URL, lets several replicas share the work.
A password, in a file or in CHARTWRIGHT_STATUS_PASSWORD, opens the pages at ` + status.Path + `.`,
		Args: cobra.NoArgs,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.serve(ctx, o) }),
	}
	o.addAppFlags(cmd)
	flags := cmd.Flags()
	flags.Var(textFlag{value: &o.publicURL, kind: "URL"}, "public-url", "where GitHub and browsers reach this server, for the setup")
	flags.BoolVar(&o.Onboard, "onboarding", true, "offer a configuration to each repository that has charts and none")
	flags.StringVar(&o.Listen, "listen", ":8080", "the `ADDR` to listen on")
	flags.StringVar(&o.databaseFile, "database-url-file", "", "the `FILE` with the URL of a Postgres database (default: SQLite in the data directory)")
	flags.StringVar(&o.passwordFile, "status-password-file", "", "the `FILE` with the password of the status pages (default: they are closed)")
	flags.Uint32Var(&o.mirrorMiB, "mirror-limit", 4096, "how many `MIB` of git mirrors are kept, or 0 for any amount")
	flags.StringVar(&o.MetricsListen, "metrics-listen", "", "the `ADDR` to serve Prometheus metrics on, at /metrics (default: none)")
	flags.BoolVar(&o.PaceWrites, "write-pacing", true, "keep writes under GitHub's secondary rate limits")
	flags.DurationVar(&o.Lease, "takeover", queue.DefaultLease, "how long a replica may be silent before others take over its work")
	flags.DurationVar(&o.Resync, "resync", 10*time.Minute, "how often every repository is looked at; 1m with --poll")
	flags.IntVar(&o.Workers, "workers", 4, "how many repositories are looked at together")
	flags.DurationVar(&o.grace, "shutdown-timeout", 25*time.Second, "how long running work may take to finish after SIGTERM")
	flags.Var(textFlag{&o.level, "LEVEL", o.level.String()}, "log-level", "debug, info, warn or error")
	flags.Var(&o.logFormat, "log-format", "text or json")
	return cmd
}

func (o *serveOptions) logger(out io.Writer) *logrus.Logger {
	log := logrus.New()
	log.SetOutput(out)
	log.SetLevel(o.level)
	if o.logFormat == jsonFormat {
		log.SetFormatter(&logrus.JSONFormatter{})
	}
	return log
}

// resolve completes the options, by way of the setup if there is no App.
func (c *console) resolve(ctx context.Context, o *serveOptions) error {
	switch {
	case o.Resync < time.Second || o.Workers < 1:
		return usage("--resync must be at least 1s, and --workers at least 1")
	case o.Lease < time.Second:
		return usage("--takeover must be at least 1s")
	}
	o.MirrorBytes = int64(o.mirrorMiB) << 20
	if err := cmp.Or(o.resolveReach(), o.readDatabaseURL(), o.readStatusPassword()); err != nil {
		return err
	}
	err := o.resolveApp()
	if errors.Is(err, errNoApp) {
		err = c.setUp(ctx, o)
	}
	if o.poll && !o.given("resync") {
		o.Resync = time.Minute
	}
	return err
}

func (c *console) serve(ctx context.Context, o *serveOptions) error {
	stdlog.SetOutput(c.stderr) // the HTTP server reports a panic there
	log := o.logger(c.stderr)
	o.Log = log
	if err := c.resolve(ctx, o); errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60) // most of a look's time is git's, so collecting sooner costs little
	}
	service, err := server.Start(ctx, o.Options)
	if err != nil {
		return err
	}
	if url := service.MetricsURL(); url != "" {
		log.WithField("url", url).Info("serving metrics")
	}
	log.WithField("url", service.URL()).Info("listening")
	select {
	case <-ctx.Done():
	case err = <-service.Failed():
	}
	log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), o.grace)
	defer cancel()
	return errors.Join(err, service.Shutdown(grace))
}
