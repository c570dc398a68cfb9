package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/runner"
)

// runDocument is what `run` prints.
type runDocument struct {
	Repository config.RepoName    `json:"repository"`
	DryRun     bool               `json:"dryRun"`
	Actions    []runner.Action    `json:"actions"`
	Published  []runner.Published `json:"published"`
	Proposals  []openProposal     `json:"proposals"`
	Waiting    []runner.Wait      `json:"waiting"`
	Errors     []string           `json:"errors"`
}

type openProposal struct {
	Pull   int      `json:"pull"`
	URL    string   `json:"url"`
	Title  string   `json:"title"`
	Charts []string `json:"charts"`
}

func (c *console) reportRun(name config.RepoName, dryRun bool, report runner.Report) error {
	d := runDocument{
		Repository: name, DryRun: dryRun, Actions: append([]runner.Action{}, report.Actions...), Published: append([]runner.Published{}, report.Published...),
		Proposals: []openProposal{}, Waiting: append([]runner.Wait{}, report.Waits()...), Errors: []string{},
	}
	for _, p := range report.Last.Proposals {
		if p.Pull != nil && len(p.Charts) > 0 {
			d.Proposals = append(d.Proposals, openProposal{p.Pull.Number, p.Pull.URL, p.Pull.Title, p.Charts})
		}
	}
	for _, err := range report.Last.Errors {
		d.Errors = append(d.Errors, err.Error())
	}
	c.step.summary = d.summary()
	c.step.setPublished(d.Published)
	c.step.setJSON("proposals", d.Proposals)
	return errors.Join(append(report.Last.Errors, c.print(d, d.write))...)
}

func (d runDocument) write(w io.Writer) {
	done := map[bool]string{false: "done:", true: "would"}[d.DryRun]
	for _, action := range d.Actions {
		fmt.Fprintln(w, done, notes.Line(action.Detail+" "+action.URL))
	}
	for _, wait := range d.Waiting {
		fmt.Fprintln(w, "waits:", notes.Line(wait.String()+" "+wait.URL))
	}
	if len(d.Actions)+len(d.Waiting)+len(d.Errors) == 0 {
		fmt.Fprintln(w, "nothing to do")
	}
}

func (d runDocument) summary() string {
	var done, waits []string
	for _, action := range d.Actions {
		done = append(done, notes.Link(action.Detail, action.URL))
	}
	for _, wait := range d.Waiting {
		waits = append(waits, notes.Link(wait.String(), wait.URL))
	}
	summary := section(map[bool]string{false: "Done", true: "A run would"}[d.DryRun], done) + section("Waiting", waits) + installLines(d.Published)
	if summary == "" && len(d.Errors) == 0 {
		return "Nothing to do.\n"
	}
	return summary
}
