package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
)

type asyncMergeJSON struct {
	Status  string           `json:"status"`
	Details asyncDetailsJSON `json:"details"`
}

type asyncDetailsJSON struct {
	Message string      `json:"message"`
	SHA     string      `json:"sha,omitempty"`
	UUID    string      `json:"uuid,omitempty"`
	Method  MergeMethod `json:"merge_method,omitempty"`
	Action  string      `json:"merge_action,omitempty"`
	Head    string      `json:"expected_head_sha,omitempty"`
}

func asyncResult(status, message string) asyncMergeJSON {
	return asyncMergeJSON{status, asyncDetailsJSON{Message: message}}
}

// SetStacked makes the pull request part of a stack. Only such a one has merge-async, and GraphQL does not queue it.
func (p *Pull) SetStacked() {
	defer p.s.lock()()
	p.stacked = true
}

func (p *Pull) asyncState() asyncMergeJSON {
	if p.mergeCommit != nil {
		return asyncMergeJSON{"merged", asyncDetailsJSON{Message: "Pull request is merged.", SHA: p.mergeCommit.SHA}}
	}
	return asyncResult("enqueued", "Pull request is in the merge queue.")
}

// mergeAsync does the work at once, but as on GitHub only the result tells of a broken rule.
func (c *call) mergeAsync(p *Pull) reply {
	if !p.stacked {
		return notFound()
	}
	var in struct {
		mergeRequest
		Action string `json:"merge_action"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	in.Action, in.SHA = cmp.Or(in.Action, "default"), cmp.Or(in.SHA, p.head.SHA)
	if err := checkEnum("merge_action", in.Action, "default", "direct_merge", "merge_queue"); err != nil {
		return failed(err)
	}
	switch {
	case p.mergeCommit != nil, p.isQueued():
		return ok(p.asyncState())
	case !p.isOpen(), p.draft:
		return jsonReply(http.StatusBadRequest, asyncResult("failed", "Pull request is not ready to be merged."))
	}
	var err error
	switch rules := p.protection(); {
	case in.Action == "direct_merge", in.Action == "default" && !rules.MergeQueue:
		err = p.merge(c.who.account, in.mergeRequest)
	case in.SHA != p.head.SHA:
		err = notAllowed("Head branch was modified. Review and try the merge again.")
	case !rules.MergeQueue:
		err = notAllowed("The base branch has no merge queue.")
	case len(p.unmet()) > 0:
		err = notAllowed(rules.explain(p.unmet()))
	default:
		_, err = p.enqueue(c.who.account)
	}
	result := p.asyncState()
	if err != nil {
		result = asyncResult("failed", err.Error())
	}
	p.asyncMerges = append(p.asyncMerges, result)
	return jsonReply(http.StatusAccepted, asyncMergeJSON{"pending", asyncDetailsJSON{
		Message: "Merge request accepted.", UUID: p.asyncID(len(p.asyncMerges) - 1), Method: cmp.Or(in.Method, "default"), Action: in.Action, Head: in.SHA,
	}})
}

func (p *Pull) asyncID(index int) string {
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", p.number, index)
}

func (c *call) getAsyncMerge(p *Pull) reply {
	for i, result := range p.asyncMerges {
		if p.asyncID(i) == c.args[1] {
			return ok(result)
		}
	}
	return notFound()
}
