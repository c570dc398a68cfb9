package githubsim

import (
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

type refJSON struct {
	Ref    string        `json:"ref"`
	NodeID string        `json:"node_id"`
	URL    string        `json:"url"`
	Object refObjectJSON `json:"object"`
}

type refObjectJSON struct {
	pointerJSON
	Type string `json:"type"`
}

func (r *Repo) refJSON(name string) refJSON {
	ref, kind := r.git.Ref(name), "commit"
	if ref.SHA != ref.Commit.SHA {
		kind = "tag"
	}
	return refJSON{name, "REF_" + name, r.apiURL() + "/git/" + name, refObjectJSON{r.pointer("/git/"+kind+"s/", ref.SHA), kind}}
}

func (c *call) refArg() string { return "refs/" + c.args[0] }

func (c *call) getRef() reply {
	if c.repo.git.Ref(c.refArg()).Commit == nil {
		return notFound()
	}
	return ok(c.repo.refJSON(c.refArg()))
}

func (c *call) listMatchingRefs() reply {
	return ok(each(c.repo.git.RefNames(c.refArg()), c.repo.refJSON))
}

// refValue loads what a request wants a ref to point at. Only a tag may point at a tag.
func (r *Repo) refValue(name, sha string) (gitdb.Ref, error) {
	commit, err := r.git.Peel(sha)
	if err != nil || (commit.SHA != sha && !strings.HasPrefix(name, tagsPrefix)) {
		return gitdb.Ref{}, unprocessable("Object does not exist")
	}
	return gitdb.Ref{SHA: sha, Commit: commit}, nil
}

func (c *call) push(change refChange) error {
	if no := c.repo.vet(c.who, change); no != nil {
		return no.api
	}
	return c.repo.apply(c.who.account, change, kindOf(change))
}

func (c *call) createRef() reply {
	var in struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	to, err := c.repo.refValue(in.Ref, in.SHA)
	if err != nil {
		return failed(err)
	}
	change := c.repo.changeTo(in.Ref, to)
	if !change.creates() {
		return failed(unprocessable("Reference already exists"))
	}
	if err := c.push(change); err != nil {
		return failed(err)
	}
	return created(c.repo.refJSON(in.Ref))
}

func (c *call) updateRef() reply {
	var in struct {
		SHA   string `json:"sha"`
		Force bool   `json:"force"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	to, err := c.repo.refValue(c.refArg(), in.SHA)
	if err != nil {
		return failed(err)
	}
	change := c.repo.changeTo(c.refArg(), to)
	switch {
	case change.creates():
		err = unprocessable("Reference does not exist")
	case change.forced() && !in.Force:
		err = unprocessable("Update is not a fast forward")
	default:
		err = c.push(change)
	}
	if err != nil {
		return failed(err)
	}
	return ok(c.repo.refJSON(change.name))
}

func (c *call) deleteRef() reply {
	change := c.repo.changeTo(c.refArg(), gitdb.Ref{})
	if change.creates() {
		return failed(unprocessable("Reference does not exist"))
	}
	if err := c.push(change); err != nil {
		return failed(err)
	}
	return noContent()
}
