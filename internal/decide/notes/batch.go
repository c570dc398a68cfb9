package notes

import (
	"fmt"
	"strings"
)

// Batch is a pull request that releases several charts, each after its dependencies.
type Batch struct {
	// Group is empty if the charts are together because the later ones depend on the first.
	Group  string
	Charts []Proposal
	// LeftOut holds why each other chart that belongs here is not released.
	LeftOut []string
}

// Title returns the default title.
func (b Batch) Title() string {
	first, more := b.Charts[0], len(b.Charts)-1
	switch {
	case more == 0:
		return first.Title()
	case b.Group != "" && more == 1:
		return fmt.Sprintf("Release %s: %s %s and %s %s", b.Group, first.Chart, first.To, b.Charts[1].Chart, b.Charts[1].To)
	case b.Group != "":
		return fmt.Sprintf("Release %s: %s %s and %d more", b.Group, first.Chart, first.To, more)
	case more == 1:
		return fmt.Sprintf("Release charts %s %s and %s %s", first.Chart, first.To, b.Charts[1].Chart, b.Charts[1].To)
	}
	return fmt.Sprintf("Release chart %s %s and %d more", first.Chart, first.To, more)
}

// Body returns the description, of which some bytes are used already.
func (b Batch) Body(used int) string {
	var out page
	if len(b.Charts) == 1 {
		out.add("%s", b.Charts[0].Body())
		out.addRows("### Left out", bullets(b.LeftOut), 3000)
		return out.String()
	}
	room := maxBodyBytes - used - 5000
	var rows, troubled, fine []string
	for _, p := range b.Charts {
		app := ""
		if p.AppFrom != p.AppTo {
			app = Code(p.AppTo)
		}
		rows = append(rows, fmt.Sprintf("| %s %s | %s → **%s** | %s | %s |", p.sign(), Text(p.Chart), Code(p.From), Code(p.To), p.Level, app))
		var details page
		details.add("%s", p.why()+p.accepted())
		p.addAlerts(&details)
		p.addDetails(&details, 3)
		// What asks something of users or of the approver is in view.
		if p.sign() == "" && len(p.Guide.Actions)+len(p.NotChecked) == 0 {
			fine = append(fine, fold(fmt.Sprintf("\n\n%s %s\n\n", Text(p.Chart), Code(p.To)), details.String())+"\n")
		} else {
			troubled = append(troubled, fmt.Sprintf("## %s\n\n%s\n", strings.TrimSpace(p.sign()+" "+Text(p.Chart)+" "+Text(p.To)), details.String()))
		}
	}
	out.add("Releases %d charts, in this order.", len(b.Charts))
	out.addRows("| Chart | Version | Level | New app |\n|---|---|---|---|", rows, room*2/3)
	commands := b.Charts[0].Commands
	out.add("Comment %s to merge and publish them, or close it to decline. %s sets the level of each chart that does not merely follow another. To choose one chart's version, commit it to its `Chart.yaml` here.",
		commands.code("approve"), commands.code("bump LEVEL"))
	out.addRows("### Left out", bullets(b.LeftOut), 3000)
	out.addRows("", append(troubled, fine...), room-out.Len())
	return out.String()
}

// sign marks a chart whose details need reading.
func (p Proposal) sign() string {
	var refusals, warnings strings.Builder
	for _, d := range p.Destinations {
		refusals.WriteString(d.Refusal)
		warnings.WriteString(d.Warning + d.Down)
	}
	switch {
	case p.Unpackable != "" || refusals.Len() > 0 || len(p.Holds) > 0:
		return "❌"
	case warnings.Len() > 0 || len(p.Warnings) > 0:
		return "⚠️"
	}
	return ""
}
