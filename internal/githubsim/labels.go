package githubsim

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const labelColor = "ededed"

type label struct {
	id   int64
	name string
}

// Label adds a label, making it if the repository has none of that name in any case.
func (p *Pull) Label(login, name string) error {
	defer p.s.lock()()
	if name == "" {
		return invalidField("Label", "name", "invalid")
	}
	p.addLabel(p.s.user(login), name)
	return nil
}

// Unlabel removes a label, and fails if the pull request does not have it.
func (p *Pull) Unlabel(login, name string) error {
	defer p.s.lock()()
	return p.dropLabel(p.s.user(login), name)
}

func findLabel(labels []*label, name string) *label {
	return find(labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

func (p *Pull) addLabel(by *account, name string) {
	l := findLabel(p.repo.labels, name)
	if l == nil {
		l = &label{id: p.s.nextID(), name: name}
		p.repo.labels = append(p.repo.labels, l)
	}
	if !slices.Contains(p.labels, l) {
		p.labels = append(p.labels, l)
		p.noteLabel(by, "labeled", l)
	}
}

func (p *Pull) dropLabel(by *account, name string) error {
	l := findLabel(p.labels, name)
	if l == nil {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	p.labels = without(p.labels, l)
	p.noteLabel(by, "unlabeled", l)
	return nil
}

func (p *Pull) noteLabel(by *account, action string, l *label) {
	p.record(issueEvent{kind: action, actor: by, label: l})
	p.announce(by, action, pullEventJSON{Label: new(p.repo.labelJSON(l))})
}

type labelJSON struct {
	identityJSON
	Name        string `json:"name"`
	Description string `json:"description"`
	Color       string `json:"color"`
	Default     bool   `json:"default"`
	URL         string `json:"url"`
}

func (r *Repo) labelJSON(l *label) labelJSON {
	return labelJSON{
		identityJSON: identity(l.id), Name: l.name, Color: labelColor, URL: r.apiURL() + "/labels/" + url.PathEscape(l.name),
	}
}

func (c *call) addLabels(p *Pull) reply {
	var in struct {
		Labels []string `json:"labels"`
	}
	// GitHub also takes the bare list.
	if c.decode(&in.Labels) != nil {
		if err := c.decode(&in); err != nil {
			return failed(err)
		}
	}
	if len(in.Labels) == 0 || slices.Contains(in.Labels, "") {
		return failed(invalidField("Label", "name", "invalid"))
	}
	for _, name := range in.Labels {
		p.addLabel(c.who.account, name)
	}
	return ok(each(p.labels, c.repo.labelJSON))
}

func (c *call) removeLabel(p *Pull) reply {
	if err := p.dropLabel(c.who.account, c.args[1]); err != nil {
		return failed(err)
	}
	return ok(each(p.labels, c.repo.labelJSON))
}
