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
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/app/migrate"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// unknownRepository stands in a draft for a name that nothing tells.
const unknownRepository config.RepoName = "OWNER/NAME"

type initOptions struct {
	name             config.RepoName
	workflow, dryRun bool
}

func (c *console) initCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init [DIR] [--workflow]",
		Short: "Write a configuration from what the repository holds, and a workflow",
		Long: `Write ` + config.Path + `, unless there is one. It lists the charts, with a
guess at each one's app and image pins. If a workflow releases them today, each of
its steps is carried over, or is named in a note.

With --workflow, also write ` + migrate.WorkflowPath + `, which releases
them with no server. It is made for the configuration, also for one that exists.`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.action(func(ctx context.Context, args []string) error { return c.initialise(ctx, append(args, ".")[0], o) }),
	}
	cmd.Flags().Var(textFlag{value: &o.name, kind: "OWNER/NAME"}, "repository", "this repository on GitHub; by default the origin remote's")
	cmd.Flags().BoolVar(&o.workflow, "workflow", false, "write the workflow too")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the files, and write nothing")
	return cmd
}

// initDocument is what `init` prints. Config is empty if the repository has its own, which a workflow is made for.
type initDocument struct {
	Path     string       `json:"path"`
	Written  bool         `json:"written"`
	Config   string       `json:"config"`
	Workflow *initialFile `json:"workflow,omitempty"`
	From     []string     `json:"from"`
	Notes    []string     `json:"notes"`
}

type initialFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func (d initDocument) files() (files []initialFile) {
	if d.Config != "" {
		files = append(files, initialFile{d.Path, d.Config})
	}
	if d.Workflow != nil {
		files = append(files, *d.Workflow)
	}
	return files
}

func (c *console) initialise(ctx context.Context, dir string, o initOptions) error {
	p, err := c.openCheckout(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Fixable("%s does not exist; check the path", dir)
	} else if err != nil {
		return err
	}
	defer p.Close()
	if target := map[bool]string{false: config.Path, true: migrate.WorkflowPath}[o.workflow]; p.has(target) && !o.dryRun {
		return fault.Fixable("%s exists, and is left as it is; see what init would write with --dry-run", target)
	}
	options := p.draftOptions(ctx, o.name)
	if options.ForWorkflow = o.workflow; options.Origin == unknownRepository {
		c.warn("no origin remote says which repository on GitHub this is; replace OWNER/NAME in the file, or use --repository")
	}
	if o.workflow && (p.clone == nil || len(p.clone.DefaultBranches(ctx)) == 0) {
		c.warn("nothing says which branch is the default, so %s is taken for it; if it is another, correct on.push.branches in the workflow", options.DefaultBranch)
	}
	d, err := p.draft(options)
	if d.Written = !o.dryRun; err == nil && d.Written {
		err = createAll(p.Root, d.files())
	}
	if err != nil {
		return err
	}
	return c.reportDraft(d)
}

func (p *project) has(file string) bool {
	_, err := fs.Lstat(p.FS, file)
	return err == nil
}

func (p *project) draftOptions(ctx context.Context, name config.RepoName) migrate.Options {
	o := migrate.Options{Origin: cmp.Or(name, repoOf(p.origin), unknownRepository), DefaultBranch: "main"}
	if p.clone != nil {
		o.DefaultBranch = strings.TrimPrefix(cmp.Or(append(p.clone.DefaultBranches(ctx), p.clone.Branch(ctx), o.DefaultBranch)...), "origin/")
	}
	return o
}

func (p *project) draft(o migrate.Options) (d initDocument, err error) {
	d = initDocument{Path: config.Path, From: []string{}, Notes: []string{}}
	var file *config.File
	if o.ForWorkflow && p.has(config.Path) {
		file, err = configIn(p.FS)
	} else {
		var draft migrate.Draft
		if draft, err = migrate.Run(p.FS, o); err != nil {
			return d, err
		}
		d.Config, d.From, d.Notes = string(draft.Text), append(d.From, draft.From...), append(d.Notes, draft.Notes...)
		file, err = config.Parse(config.Path, draft.Text)
	}
	if err != nil || !o.ForWorkflow {
		return d, err
	}
	text, more, err := migrate.Workflow(p.FS, file, o, buildVersion().Version)
	d.Workflow, d.Notes = &initialFile{migrate.WorkflowPath, string(text)}, append(d.Notes, more...)
	return d, err
}

// createAll fails rather than replace a file, and then leaves none of them.
func createAll(dir string, files []initialFile) (err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if err := root.MkdirAll(path.Dir(f.Path), 0o755); err != nil {
			return err
		}
		file, openErr := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if openErr != nil {
			return openErr
		}
		defer func() {
			if err != nil {
				_ = root.Remove(f.Path)
			}
		}()
		_, err = file.WriteString(f.Text)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (c *console) reportDraft(d initDocument) error {
	return c.print(d, func(w io.Writer) {
		for i, file := range d.files() {
			switch {
			case d.Written:
				fmt.Fprintln(w, "wrote", file.Path)
			case i > 0:
				fmt.Fprintf(w, "--- # %s\n%s", file.Path, file.Text)
			default:
				fmt.Fprint(w, file.Text)
			}
		}
		for _, file := range d.From {
			c.say("read chart-releaser's settings from " + file)
		}
		for _, note := range d.Notes {
			c.note("%s", printable(note))
		}
	})
}
