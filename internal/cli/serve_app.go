package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chartwright/chartwright/internal/app/setup"
	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/world/credentials"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/netguard"
)

// addAppFlags adds what serve and doctor share, and lets a variable stand for each of the command's flags.
func (o *serveOptions) addAppFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Int64Var(&o.GitHub.AppID, "app-id", 0, "the App's `ID` (default: the App that setup stored)")
	flags.StringVar(&o.keyFile, "private-key-file", "", "the `FILE` with the App's private key")
	flags.StringVar(&o.secretFile, "webhook-secret-file", "", "the `FILE` with the App's webhook secret")
	flags.BoolVar(&o.poll, "poll", false, "expect no deliveries: need no webhook secret, and resync every minute")
	flags.StringVar(&o.credentialsFile, "credentials-file", "", "the `FILE` of registry logins, S3 keys and signing keys that repositories may use")
	flags.StringVar(&o.GitHub.URL, "github-url", github.PublicURL, "the `URL` of GitHub or of an Enterprise Server")
	flags.StringSliceVar(&o.GitHub.Owners, "owners", nil, "the `ACCOUNTS` whose installations are served, or * for all (default: the App's owner)")
	flags.StringVar(&o.DataDir, "data", "chartwright-data", "the `DIR` for the database, git mirrors and what setup stores")
	flags.StringVar(&o.caFile, "ca-file", "", "the `FILE` of certificate authorities to trust beside the system's")
	flags.StringSliceVar(&o.allow, "allow-network", nil, allowNetworkHelp)
	o.given = flags.Changed
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { err = errors.Join(err, fromEnvironment(flag)) })
		return err
	}
}

// resolveReach reads what says whom the service may reach, and as whom.
func (o *serveOptions) resolveReach() (err error) {
	o.GitHub.Now = time.Now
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

var errNoApp = errors.New("there is no App yet; run serve and open the link that it prints, or give --app-id and --private-key-file")

// resolveApp takes the App from the flags or, if they name none, from the data directory.
func (o *serveOptions) resolveApp() error {
	if o.GitHub.AppID == 0 && o.keyFile == "" && os.Getenv(envPrefix+"PRIVATE_KEY") == "" {
		stored, err := setup.Load(o.DataDir)
		if stored == nil {
			return cmp.Or(err, errNoApp)
		}
		// The key is sent only to the server that made it, whatever the default of --github-url.
		o.GitHub.AppID, o.GitHub.URL, o.keyFile = stored.AppID, stored.GitHubURL, stored.KeyFile
		if !o.given("owners") {
			o.GitHub.Owners = stored.Owners
		}
		if !o.given("poll") {
			o.poll = stored.Poll
		}
		if !o.hasWebhookSecret() && !o.poll {
			o.secretFile = stored.SecretFile
		}
	}
	if o.GitHub.AppID <= 0 {
		return usage("set --app-id, or %sAPP_ID, to the number on the App's settings page", envPrefix)
	}
	return o.readSecrets(o.Log)
}

func (o *serveOptions) hasWebhookSecret() bool {
	return o.secretFile != "" || os.Getenv(envPrefix+"WEBHOOK_SECRET") != ""
}

// setUp creates the App. The link goes to the operator's terminal, and not through the log's format.
func (c *console) setUp(ctx context.Context, o *serveOptions) error {
	options := setup.Options{
		Listen: o.Listen, DataDir: o.DataDir, GitHubURL: o.GitHub.URL, PublicURL: string(o.publicURL), TLS: o.Network.Authorities.TLS(),
		Invite: func(link string) {
			fmt.Fprintf(c.stderr, "There is no GitHub App yet. To create it, open this link. It works once, and replaces any earlier one:\n\n  %s\n\n", link)
			if o.publicURL == "" {
				fmt.Fprint(c.stderr, "Behind a proxy, put its address in the place of this server's, or give --public-url.\n\n")
			}
		},
	}
	if o.DatabaseURL != "" {
		db, err := store.Open(ctx, store.Options{Dir: o.DataDir, URL: o.DatabaseURL})
		if err != nil {
			return err
		}
		defer db.Close()
		options.Shared = db.ChangeSetup
	}
	if err := setup.Run(ctx, options); err != nil {
		return err
	}
	o.Log.WithField("data", o.DataDir).Info("stored the App's credentials")
	return o.resolveApp()
}
