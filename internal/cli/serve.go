package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chartwright/chartwright/internal/credentials"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/netguard"
	"github.com/chartwright/chartwright/internal/server"
	"github.com/chartwright/chartwright/internal/worker"
)

type serveOptions struct {
	server.Options
	keyFile, secretFile  string
	databaseFile, caFile string
	credentialsFile      string
	mirrorMiB            uint32
	allow                []string
	level                logrus.Level
	logFormat            format
	grace                time.Duration
}

func (c *console) serveCommand() *cobra.Command {
	o := serveOptions{level: logrus.InfoLevel, logFormat: textFormat}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App. It takes deliveries at POST ` + server.WebhookPath + `.

Every flag is also a variable: --app-id is CHARTWRIGHT_APP_ID. The two secrets come
from files, or from CHARTWRIGHT_PRIVATE_KEY and CHARTWRIGHT_WEBHOOK_SECRET. A Postgres
URL, in a file or in CHARTWRIGHT_DATABASE_URL, lets several replicas share the work.`,
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { err = errors.Join(err, fromEnvironment(flag)) })
			return err
		},
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.serve(ctx, o) }),
	}
	flags := cmd.Flags()
	flags.Int64Var(&o.GitHub.AppID, "app-id", 0, "the App's `ID`")
	flags.StringVar(&o.keyFile, "private-key-file", "", "the `FILE` with the App's private key")
	flags.StringVar(&o.secretFile, "webhook-secret-file", "", "the `FILE` with the App's webhook secret")
	flags.StringVar(&o.credentialsFile, "credentials-file", "", "the `FILE` of registry logins, S3 keys and signing keys that repositories may use")
	flags.StringVar(&o.GitHub.URL, "github-url", github.PublicURL, "the `URL` of GitHub or of an Enterprise Server")
	flags.StringSliceVar(&o.GitHub.Owners, "owners", nil, "the `ACCOUNTS` whose installations are served, or * for all (default: the App's owner)")
	flags.StringVar(&o.Listen, "listen", ":8080", "the `ADDR` to listen on")
	flags.StringVar(&o.DataDir, "data", "chartwright-data", "the `DIR` for the database and git mirrors")
	flags.StringVar(&o.databaseFile, "database-url-file", "", "the `FILE` with the URL of a Postgres database (default: SQLite in the data directory)")
	flags.Uint32Var(&o.mirrorMiB, "mirror-limit", 4096, "how many `MIB` of git mirrors are kept, or 0 for any amount")
	flags.StringVar(&o.MetricsListen, "metrics-listen", "", "the `ADDR` to serve Prometheus metrics on, at /metrics (default: none)")
	flags.StringVar(&o.caFile, "ca-file", "", "the `FILE` of certificate authorities to trust beside the system's")
	flags.BoolVar(&o.PaceWrites, "write-pacing", true, "keep writes under GitHub's secondary rate limits")
	flags.DurationVar(&o.Lease, "takeover", worker.DefaultLease, "how long a replica may be silent before others take over its work")
	flags.StringSliceVar(&o.allow, "allow-network", nil, allowNetworkHelp)
	flags.DurationVar(&o.Resync, "resync", 10*time.Minute, "how often every repository is looked at")
	flags.IntVar(&o.Workers, "workers", 4, "how many repositories are looked at together")
	flags.DurationVar(&o.grace, "shutdown-timeout", 25*time.Second, "how long running work may take to finish after SIGTERM")
	flags.Var(textFlag{&o.level, "LEVEL", o.level.String()}, "log-level", "debug, info, warn or error")
	flags.Var(&o.logFormat, "log-format", "text or json")
	return cmd
}

func (o *serveOptions) resolve(log logrus.FieldLogger) (err error) {
	switch {
	case o.GitHub.AppID <= 0:
		return usage("set --app-id, or %sAPP_ID, to the number on the App's settings page", envPrefix)
	case o.Resync < time.Second || o.Workers < 1:
		return usage("--resync must be at least 1s, and --workers at least 1")
	case o.Lease < time.Second:
		return usage("--takeover must be at least 1s")
	}
	if err := o.readSecrets(log); err != nil {
		return err
	}
	o.MirrorBytes = int64(o.mirrorMiB) << 20
	if o.Network, err = netguard.ParsePolicy(o.allow); err != nil {
		return usage("--allow-network: %w", err)
	}
	if o.caFile != "" {
		text, err := readFile(o.caFile, 8<<20)
		if err == nil {
			o.Network.Authorities, err = netguard.ParseAuthorities(text)
		}
		if err != nil {
			return fmt.Errorf("--ca-file %s: %w", o.caFile, err)
		}
	}
	if o.credentialsFile != "" {
		o.Credentials, err = credentials.Load(o.credentialsFile, time.Now)
	}
	return err
}

func (c *console) serve(ctx context.Context, o serveOptions) error {
	log := logrus.New()
	log.SetOutput(c.stderr)
	log.SetLevel(o.level)
	if o.logFormat == jsonFormat {
		log.SetFormatter(&logrus.JSONFormatter{})
	}
	if err := o.resolve(log); err != nil {
		return err
	}
	o.Log, o.GitHub.Now = log, time.Now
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
