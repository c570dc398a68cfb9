package cli

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type versionInfo struct {
	Version string `json:"version"`
	Go      string `json:"go"`
	Helm    string `json:"helm"`
}

func buildVersion() versionInfo {
	info := versionInfo{Version: "(devel)", Go: runtime.Version()}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return info
	}
	if build.Main.Version != "" {
		info.Version = build.Main.Version
	}
	for _, module := range build.Deps {
		if module.Path == "helm.sh/helm/v3" {
			info.Helm = module.Version
		}
	}
	return info
}

func (c *console) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: c.action(func(context.Context, []string) error {
			info := buildVersion()
			return c.print(info, func(w io.Writer) {
				fmt.Fprintf(w, "chartwright %s (%s, Helm SDK %s)\n", info.Version, info.Go, info.Helm)
			})
		}),
	}
}
