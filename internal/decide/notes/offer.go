package notes

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// Offer is the pull request that adds a first configuration.
type Offer struct {
	Charts       []OfferedChart
	Destinations []string
	Consents     []Consent
	// Notes holds the guesses, and what could not be carried over.
	Notes   []string
	Private bool
	// Past sums up the recent releases, if there are any, and Hidden names those that hid a break.
	Past   string
	Hidden []string
}

// OfferedChart is a chart as it stands. Newer is a release of its app that it lacks.
type OfferedChart struct{ Name, Version, App, Newer string }

// Consent is what another repository must put in its configuration.
type Consent struct{ Repository, Entry string }

// Body returns the description.
func (o Offer) Body() string {
	var out page
	out.add("This adds `%s`. Nothing happens until you merge it. Edit the file here if a guess is wrong, or close this, and it is not offered again.", config.Path)
	out.add("### What merging does")
	out.add("Each chart's present version is published to %s, unless it is there already.", codeList(o.Destinations))
	if o.Private {
		out.add("⚠️ This repository is private, but a GitHub Pages site is public unless your plan restricts it.")
	}
	rows := make([]string, len(o.Charts))
	for i, c := range o.Charts {
		next := "A proposal when the chart changes"
		switch {
		case c.Newer != "":
			next = fmt.Sprintf("A proposal at once, for %s of %s", Code(c.Newer), Code(c.App))
		case c.App != "":
			next = fmt.Sprintf("A proposal at the next release of %s", Code(c.App))
		}
		rows[i] = fmt.Sprintf("| %s | %s | %s |", Text(c.Name), Code(c.Version), next)
	}
	out.addRows("| Chart | Version | Then |\n|---|---|---|", rows, 30_000)
	out.add("A proposal is a pull request that bumps the chart. It is merged and published once a maintainer comments `/approve`.")
	for _, consent := range o.Consents {
		out.add("Install the App on %s too, and put this in its `%s`:\n%s", Code(consent.Repository), config.Path, Block("yaml", consent.Entry))
	}
	if o.Past != "" {
		out.add("### Your recent releases")
		out.add("%s", Text(o.Past))
		out.addRows("", bullets(o.Hidden), 8000)
		out.add("In a clone, `chartwright replay` weighs them all, and gives its reasons.")
	}
	rows = bullets(o.Notes)
	for i, note := range o.Notes {
		if sentence, lines, hasLines := strings.Cut(note, "\n"); hasLines { // such as YAML to paste
			rows[i] = "- " + Rich(sentence) + strings.ReplaceAll("\n"+Block("yaml", lines), "\n", "\n  ")
		}
	}
	out.addRows("### To check", rows, 12_000)
	return out.String()
}
