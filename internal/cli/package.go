package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/world/atomicfile"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/netguard"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// packer turns the CHART arguments into archives.
type packer struct {
	allow     []string
	plainHTTP bool
}

const allowNetworkHelp = "a private `ADDRESS`, range or host name that downloads may reach (repeatable)"

func (p *packer) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&p.allow, "allow-network", nil, allowNetworkHelp)
	cmd.Flags().BoolVar(&p.plainHTTP, "plain-http", false, "speak to OCI registries without TLS")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		return fromEnvironment(cmd.Flags().Lookup("allow-network"))
	}
}

func (p *packer) builder() (chart.Builder, error) {
	policy, err := netguard.ParsePolicy(p.allow)
	if err != nil {
		return chart.Builder{}, usage("--allow-network: %w", err)
	}
	policy.Own = true
	return chart.Builder{HTTP: policy.Client(), WithTLS: policy.ClientWith, Credentials: chart.UserCredentials(), PlainHTTP: p.plainHTTP}, nil
}

// pack returns every chart's archive, or the first error, so that a mistake leaves nothing half done.
func (c *console) pack(ctx context.Context, builder chart.Builder, names []string, stamp chart.Stamp) ([]*chart.Archive, error) {
	archives := make([]*chart.Archive, len(names))
	for i, name := range names {
		archive, err := loadChart(ctx, builder, name, stamp)
		if err != nil {
			return nil, err
		}
		for _, warning := range archive.Warnings {
			c.warn("%s", warning)
		}
		archives[i] = archive
	}
	return archives, nil
}

// loadChart builds a directory, or opens an archive and keeps its bytes unless it is to be stamped.
func loadChart(ctx context.Context, builder chart.Builder, name string, stamp chart.Stamp) (*chart.Archive, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		archive, err := openArchive(name)
		if err != nil || stamp == (chart.Stamp{}) {
			return archive, err
		}
		return archive.Stamped(stamp)
	}
	tree, err := workspace.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	source, err := chart.Read(tree.FS, tree.Dir)
	if err != nil {
		return nil, err
	}
	archive, err := builder.Build(ctx, source, stamp)
	if err == nil && tree.Unread != nil {
		archive.Warnings = append(archive.Warnings, fmt.Sprintf("not checked whether all of %s is checked out: %v", name, tree.Unread))
	}
	return archive, err
}

func openArchive(name string) (*chart.Archive, error) {
	data, err := readFile(name, destination.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	archive, err := chart.Open(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return archive, nil
}

type packaged struct {
	Chart      string `json:"chart"`
	Version    string `json:"version"`
	Path       string `json:"path"`
	Digest     string `json:"digest"`
	Provenance string `json:"provenance,omitempty"`
}

func (c *console) packageCommand() *cobra.Command {
	var (
		p     packer
		keys  signing
		dir   string
		stamp chart.Stamp
	)
	cmd := &cobra.Command{
		Use:   "package CHART...",
		Short: "Make reproducible archives",
		Long: `Make each chart's archive, with its dependencies. The same files give the same
bytes on any machine. A CHART is a directory or a .tgz.`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.action(func(ctx context.Context, args []string) error {
			builder, err := p.builder()
			if err != nil {
				return err
			}
			signer, err := keys.fromFlags(ctx)
			if err != nil {
				return err
			}
			archives, err := c.pack(ctx, builder, args, stamp)
			if err != nil {
				return err
			}
			return c.save(archives, args, dir, signer)
		}),
	}
	p.addFlags(cmd)
	keys.addFlags(c, cmd)
	cmd.Flags().StringVarP(&dir, "destination", "d", ".", "the `DIR` to write to")
	cmd.Flags().StringVar(&stamp.Version, "version", "", "set this `VERSION` in the archive only")
	cmd.Flags().StringVar(&stamp.AppVersion, "app-version", "", "set this app `VERSION` in the archive only")
	return cmd
}

func (c *console) save(archives []*chart.Archive, names []string, dir string, signer *chart.Signer) (err error) {
	provenance := make([][]byte, len(archives))
	results := make([]packaged, len(archives))
	for i, archive := range archives {
		results[i] = packaged{archive.Metadata.Name, archive.Metadata.Version, filepath.Join(dir, archive.FileName()), archive.Digest, ""}
		if signer != nil {
			results[i].Provenance = results[i].Path + chart.ProvenanceSuffix
			if provenance[i], err = signer.Sign(archive); err != nil {
				return err
			}
		}
		for j, earlier := range results[:i] {
			if earlier.Path == results[i].Path && earlier.Digest != archive.Digest {
				return fmt.Errorf("%s and %s would both be written to %s; give them different names or versions", names[j], names[i], earlier.Path)
			}
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for i, archive := range archives {
		if err := atomicfile.Write(results[i].Path, atomicfile.Bytes(archive.Data)); err != nil {
			return err
		}
		if signer != nil {
			if err := atomicfile.Write(results[i].Provenance, atomicfile.Bytes(provenance[i])); err != nil {
				return err
			}
		}
	}
	return c.print(struct {
		Charts []packaged `json:"charts"`
	}{results}, func(w io.Writer) {
		for _, result := range results {
			fmt.Fprintln(w, result.Path)
		}
	})
}
