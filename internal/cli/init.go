package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/app/migrate"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

func (c *console) initCommand() *cobra.Command {
	var (
		name   config.RepoName
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a configuration from what the repository holds",
		Long: `Write ` + config.Path + `, unless there is one. It lists the charts, with a
guess at each one's app and image pins. If the repository uses chart-releaser,
its settings are carried over, and those that cannot be are named.`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.action(func(ctx context.Context, args []string) error {
			dir := append(args, ".")[0]
			tree, err := workspace.OpenRoot(ctx, dir)
			if errors.Is(err, fs.ErrNotExist) {
				return fault.Fixable("%s does not exist; check the path", dir)
			} else if err != nil {
				return err
			}
			defer tree.Close()
			if _, err := fs.Lstat(tree.FS, config.Path); err == nil && !dryRun {
				return fault.Fixable("%s exists, and is left as it is; see what init would write with --dry-run", config.Path)
			}
			name = cmp.Or(name, repoOf(git.UserSetting(ctx, tree.Root, "remote.origin.url")))
			if name == "" {
				name = "OWNER/NAME"
				c.warn("no origin remote says which repository on GitHub this is; replace OWNER/NAME in the file, or use --repository")
			}
			draft, err := migrate.Run(tree.FS, name)
			if err == nil && !dryRun {
				err = createConfig(tree.Root, draft.Text)
			}
			if err != nil {
				return err
			}
			return c.reportDraft(draft, !dryRun)
		}),
	}
	cmd.Flags().Var(textFlag{value: &name, kind: "OWNER/NAME"}, "repository", "this repository on GitHub; by default the origin remote's")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the configuration, and write nothing")
	return cmd
}

// createConfig fails rather than replace a file, and leaves no part of one.
func createConfig(dir string, text []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(config.Path), 0o755); err != nil {
		return err
	}
	name := filepath.FromSlash(config.Path)
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, root.Remove(name))
	}
	return nil
}

func (c *console) reportDraft(draft migrate.Draft, written bool) error {
	return c.print(struct {
		Path    string   `json:"path"`
		Written bool     `json:"written"`
		Config  string   `json:"config"`
		From    []string `json:"from"`
		Notes   []string `json:"notes"`
	}{config.Path, written, string(draft.Text), append([]string{}, draft.From...), append([]string{}, draft.Notes...)}, func(w io.Writer) {
		if written {
			fmt.Fprintln(w, "wrote", config.Path)
		} else {
			fmt.Fprintf(w, "%s", draft.Text)
		}
		for _, file := range draft.From {
			fmt.Fprintln(c.stderr, "read chart-releaser's settings from", file)
		}
		for _, note := range draft.Notes {
			fmt.Fprintln(c.stderr, "note:", note)
		}
	})
}
