package githubsim

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// The operations here are a repository owner's. No App of ours has the permissions for them.

// jobTime is the Step of a workflow that comes from a file.
const jobTime = 20 * time.Second

// Repos returns those that exist.
func (s *Server) Repos() []*Repo {
	defer s.lock()()
	return slices.Clone(s.repos)
}

// createRepo lets any person create one in an organisation, and makes them its admin.
func (c *call) createRepo() reply {
	var in struct {
		Name     string `json:"name"`
		Private  bool   `json:"private"`
		AutoInit bool   `json:"auto_init"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	owner := c.findAccount(c.args[0])
	if owner == nil || owner.kind != kindOrganization {
		return notFound()
	}
	if c.who.account == nil || c.who.installation != nil {
		return c.forbidden(write("administration"))
	}
	r, err := c.addRepo(owner, in.Name, RepoOptions{Private: in.Private}, nil)
	if err != nil {
		return failed(unprocessable("Repository creation failed: %v", err))
	}
	r.roles[c.who.account] = roleAdmin
	r.emitRepository(c.who.account, "created", nil)
	if in.AutoInit {
		if _, err := r.commitFiles(c.who.account, r.defaultBranch, "Initial commit", nil, Text(map[string]string{"README.md": "# " + in.Name})); err != nil {
			return failed(err)
		}
	}
	return created(r.json())
}

func (c *call) deleteRepo() reply {
	if c.repo.roleOf(c.who.account) < roleAdmin {
		return failed(refuse(http.StatusForbidden, "Must have admin rights to Repository."))
	}
	c.repos = filter(c.repos, func(r *Repo) bool { return r != c.repo })
	return noContent()
}

// createFile commits a new file. One that is a workflow then runs on pull requests.
func (c *call) createFile() reply {
	var in struct {
		Message, Branch string
		Content         []byte
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	r, name, branch := c.repo, c.args[0], cmp.Or(in.Branch, c.repo.defaultBranch)
	tip, isWorkflow := r.tip(branch), path.Dir(name) == workflowsDir
	if tip == nil || isWorkflow && !c.who.holds(r, write("workflows")) {
		return notFound()
	}
	if _, exists := tip.Tree.List()[name]; exists {
		return failed(errNotSupplied("sha"))
	}
	sha, err := r.commitFiles(c.who.account, branch, in.Message, tip, Files{name: {Data: in.Content}})
	if err != nil {
		return failed(err)
	}
	if w, valid := readWorkflow(in.Content); isWorkflow && valid {
		r.workflows = append(r.workflows, &workflow{Workflow: w, id: c.nextID()})
	}
	type commitJSON struct {
		SHA string `json:"sha"`
	}
	return created(struct {
		Content null       `json:"content"`
		Commit  commitJSON `json:"commit"`
	}{Commit: commitJSON{sha}})
}

// readWorkflow takes a file's name and jobs. Those that need another make the second stage, and no step is run.
func readWorkflow(text []byte) (w Workflow, valid bool) {
	var file struct {
		Name string
		Jobs map[string]struct{ Needs yaml.Node }
	}
	if yaml.Unmarshal(text, &file) != nil || len(file.Jobs) == 0 {
		return w, false
	}
	var first, second []string
	for name, job := range file.Jobs {
		if job.Needs.IsZero() {
			first = append(first, name)
		} else {
			second = append(second, name)
		}
	}
	stages := filter([][]string{first, second}, func(jobs []string) bool { slices.Sort(jobs); return len(jobs) > 0 })
	return Workflow{Name: file.Name, Stages: stages, Step: jobTime}, true
}

func (c *call) createSite() reply {
	var in struct{ Source struct{ Branch, Path string } }
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if c.repo.site != nil {
		return failed(refuse(http.StatusConflict, "GitHub Pages is already enabled."))
	}
	if c.repo.tip(in.Source.Branch) == nil {
		return failed(unprocessable("The %s branch must exist before GitHub Pages can be built.", in.Source.Branch))
	}
	c.repo.site = &site{branch: in.Source.Branch, dir: path.Join("/", in.Source.Path)}
	c.repo.buildSite(c.who.account)
	out := c.getPages(c.repo.site)
	out.status = http.StatusCreated
	return out
}

// createRuleset knows only the rule that makes a merge queue.
func (c *call) createRuleset() reply {
	var in struct {
		Conditions struct {
			RefName struct{ Include []string } `json:"ref_name"`
		}
		Rules []struct{ Type string }
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if len(in.Rules) != 1 || in.Rules[0].Type != "merge_queue" {
		return failed(unprocessable("The simulator has no such rule"))
	}
	for _, ref := range in.Conditions.RefName.Include {
		c.repo.protections[strings.TrimPrefix(ref, headsPrefix)] = Protection{Ruleset: true, MergeQueue: true}
	}
	return created(struct {
		ID int64 `json:"id"`
	}{c.nextID()})
}
