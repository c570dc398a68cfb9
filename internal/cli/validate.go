package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

type validation struct {
	Valid bool `json:"valid"`
	// Charts holds the directories that the configuration covers, if a checkout was there to look at.
	Charts   []string         `json:"charts"`
	Problems []config.Problem `json:"problems"`
}

func (c *console) validateCommand() *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use:   "validate [FILE|DIR]",
		Short: "Check a configuration",
		Long: `Check a checkout's ` + config.Path + `: its keys and values, and that its
paths and pins match something. For a FILE that lies elsewhere, only the keys and
values are checked.`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.action(func(ctx context.Context, args []string) error {
			if schema {
				data, err := config.Schema()
				if err == nil {
					_, err = c.stdout.Write(data)
				}
				return err
			}
			return c.validate(ctx, append(args, ".")[0])
		}),
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the configuration's JSON Schema instead")
	return cmd
}

func (c *console) validate(ctx context.Context, name string) error {
	if inPlace, _ := filepath.Abs(name); filepath.Base(filepath.Dir(inPlace))+"/"+filepath.Base(inPlace) == config.Path {
		name = filepath.Dir(filepath.Dir(inPlace))
	}
	result := validation{Charts: []string{}, Problems: []config.Problem{}}
	var failures []error
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		failures = c.validateProject(ctx, name, &result)
	} else if _, err := readConfig(name); err != nil {
		failures = []error{err}
	}
	for _, failure := range failures {
		if invalid := new(config.InvalidError); errors.As(failure, &invalid) {
			result.Problems = append(result.Problems, invalid.Problems...)
		} else {
			result.Problems = append(result.Problems, config.Problem{Message: failure.Error()})
		}
	}
	result.Valid = len(failures) == 0
	return errors.Join(append(failures, c.print(result, func(w io.Writer) {
		if !result.Valid {
			return
		}
		fmt.Fprintln(w, "the configuration is valid")
		for _, dir := range result.Charts {
			fmt.Fprintln(w, "  chart", dir)
		}
	}))...)
}

func (c *console) validateProject(ctx context.Context, dir string, result *validation) []error {
	tree, err := workspace.OpenRoot(ctx, dir)
	if err != nil {
		return []error{err}
	}
	defer tree.Close()
	file, err := configIn(tree.FS)
	if file == nil {
		return []error{cmp.Or(err, missingConfig(tree))}
	}
	dirs, failures, err := check.Configuration(tree.FS, file)
	if err != nil {
		return []error{err}
	}
	c.warnOfLinkedCharts(tree.FS, file)
	result.Charts = append(result.Charts, dirs...)
	return failures
}

func (c *console) warnOfLinkedCharts(repo fs.FS, file *config.File) {
	for _, linked := range file.LinkedCharts(repo) {
		c.warn("%s is passed over, since it is a symbolic link; to release that chart, add %s to charts in %s", linked.Link, linked.Dir, config.Path)
	}
}

func readConfig(file string) (*config.File, error) {
	data, err := readFile(file, config.MaxBytes)
	if err != nil {
		return nil, err
	}
	return config.Parse(file, data)
}
