package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/cli/demo"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

type demoOptions struct {
	once                     bool
	chart, tag, listen, data string
	pins                     pinsFlag
}

const demoAddress = "127.0.0.1:8879"

func (c *console) demoCommand() *cobra.Command {
	var o demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run one whole release against a local GitHub",
		Long: `Run the real service against a local GitHub through one whole release: an app
release, the proposal, its approval and the publication. Then serve the result
for helm repo add, and the status pages. It needs only git, and changes no file
of the chart.`,
		Args: cobra.NoArgs,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.demo(ctx, o) }),
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.once, "once", false, "exit instead of serving, and leave the published files in DIR/site")
	flags.StringVar(&o.chart, "chart", "", "release the chart in `DIR` instead of the built-in one")
	flags.Var(&o.pins, "pin", pinsHelp)
	flags.StringVar(&o.tag, "release", "", "the `TAG` that the app releases (default: its next patch)")
	flags.StringVar(&o.listen, "listen", "", "the `ADDR` to serve on (default "+demoAddress+", or a free port)")
	flags.StringVar(&o.data, "data", "", "the `DIR` to leave the result in (default: a temporary one)")
	return cmd
}

type demoResult struct {
	demo.Result
	Site   string      `json:"site"`
	URL    string      `json:"url,omitempty"`
	Status demo.Status `json:"status,omitzero"`
}

func (c *console) demo(ctx context.Context, o demoOptions) (err error) {
	story := demo.Story{Pins: o.pins, Tag: o.tag, Narration: c.stdout, Log: c.stderr}
	if c.format == jsonFormat {
		story.Narration = c.stderr
	}
	if o.chart != "" {
		tree, err := workspace.Open(ctx, o.chart)
		if err != nil {
			return err
		}
		defer tree.Close()
		story.FS, story.Dir = tree.FS, tree.Dir
	}
	var listener net.Listener
	if !o.once {
		if listener, err = listen(ctx, o.listen); err != nil {
			return err
		}
		defer listener.Close()
		story.URL = "http://" + listener.Addr().String()
	}
	if o.data == "" {
		if o.data, err = os.MkdirTemp("", "chartwright-demo-"); err != nil {
			return err
		}
		defer func() {
			if !o.once || err != nil {
				_ = os.RemoveAll(o.data)
			}
		}()
	}
	result := demoResult{Site: filepath.Join(o.data, "site")}
	if !o.once {
		story.Linger = func(released demo.Result, status demo.Status) error {
			return c.serveDemo(ctx, listener, demoResult{released, result.Site, story.URL, status})
		}
	}
	if result.Result, err = story.Run(ctx, result.Site); err != nil || !o.once {
		return err
	}
	return c.print(result, func(w io.Writer) { fmt.Fprintf(w, "\nThe published files are in %s\n", result.Site) })
}

func (c *console) serveDemo(ctx context.Context, listener net.Listener, result demoResult) error {
	usage := destination.Install{
		Address: destination.Address{Alias: "demo", URL: result.URL},
		Version: destination.Version{Chart: result.Chart, Version: result.Version},
	}
	if err := c.print(result, func(w io.Writer) {
		fmt.Fprintf(w, "\nThe status pages are at %s, for any user name with the password %s\n", result.Status.URL, result.Status.Password)
		fmt.Fprintf(w, "\nThe repository is served until you press Ctrl-C. In another terminal:\n\n%s\n", usage.Trial())
	}); err != nil {
		return err
	}
	site := &http.Server{Handler: http.FileServer(http.Dir(result.Site)), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = site.Close() })()
	if err := site.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	var config net.ListenConfig
	if address != "" {
		return config.Listen(ctx, "tcp", address)
	}
	if listener, err := config.Listen(ctx, "tcp", demoAddress); err == nil {
		return listener, nil
	}
	return config.Listen(ctx, "tcp", "127.0.0.1:0")
}
