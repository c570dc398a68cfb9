package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// MergeMethods returns the methods that the repository and the branch's
// rulesets allow, best first. Classic protection cannot be read without
// Administration, so GitHub may still refuse one of them.
func (r *Repo) MergeMethods(ctx context.Context, branch string) ([]config.MergeMethod, error) {
	// Only a token that may write is shown the repository's settings.
	info, _, err := r.write.Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return nil, classify("read the merge settings", err)
	}
	allowed := map[config.MergeMethod]*bool{
		config.Squash: info.AllowSquashMerge, config.MergeCommit: info.AllowMergeCommit, config.Rebase: info.AllowRebaseMerge,
	}
	rules, err := r.rules(ctx, branch)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc([]config.MergeMethod{config.Squash, config.MergeCommit, config.Rebase}, func(method config.MergeMethod) bool {
		return allowed[method] != nil && !*allowed[method] || slices.ContainsFunc(rules, func(rule rule) bool {
			return rule.Type == "required_linear_history" && method == config.MergeCommit ||
				len(rule.Parameters.Methods) > 0 && !slices.Contains(rule.Parameters.Methods, string(method))
		})
	}), nil
}

type rule struct {
	Type       string `json:"type"`
	Parameters struct {
		Methods []string `json:"allowed_merge_methods"`
	} `json:"parameters"`
}

// rules returns those of a branch's rulesets, which some plans and servers do not have.
func (r *Repo) rules(ctx context.Context, branch string) ([]rule, error) {
	rules, err := all[rule](ctx, r.read, "read the branch's rules", r.path("rules/branches/%s", escapeRef(branch)), nil)
	if errors.Is(err, ErrNotFound) || errors.As(err, new(*Refusal)) {
		return nil, nil
	}
	return rules, err
}

// RequiresSignatures reports whether a ruleset lets only signed commits onto a branch.
func (r *Repo) RequiresSignatures(ctx context.Context, branch string) (bool, error) {
	rules, err := r.rules(ctx, branch)
	return slices.ContainsFunc(rules, func(rule rule) bool { return rule.Type == "required_signatures" }), err
}

// ErrHeadMoved means that the pull request's head, or its base, is no longer the commit that was to be merged.
var ErrHeadMoved = errors.New("the head of the pull request has moved")

// Merge merges a pull request if its head is still the same. An empty message leaves it to GitHub.
// If the branch has a merge queue, it puts the pull request there, and the error is ErrQueued.
func (r *Repo) Merge(ctx context.Context, pull Pull, method config.MergeMethod, title, message string) error {
	_, _, err := r.write.PullRequests.Merge(ctx, r.owner, r.name, pull.Number, message, &gh.PullRequestOptions{
		SHA: string(pull.Head), MergeMethod: string(method), CommitTitle: title,
	})
	err = classify("merge the pull request", err)
	var refusal *Refusal
	if errors.As(err, &refusal) && refusal.Status == http.StatusConflict {
		return ErrHeadMoved
	}
	// What a workflow's token puts in the queue starts no workflow there, and drops out in time.
	if refusal != nil && refusal.says("merge queue") && !r.Bot.Shared {
		err = r.enqueue(ctx, pull, err)
	}
	if errors.As(err, &refusal) && refusal.says("was modified") {
		return ErrHeadMoved
	}
	return err
}

// MergeRefusal returns why GitHub refused a merge, if the error is such a refusal. GitHub tells the causes apart only in words.
func MergeRefusal(err error) (_ forge.MergeRefusal, refused bool) {
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused {
		return forge.MergeRefusal{}, false
	}
	cause := forge.ByRule
	switch {
	case refusal.says("merge commits", "merges are not allowed", "rebased", "merge method", "linear"):
		cause = forge.ByMethod
	case refusal.says("review"):
		cause = forge.ByReviews
	case refusal.says("merge queue"):
		cause = forge.ByQueue
	}
	return forge.MergeRefusal{Message: refusal.Message, Cause: cause, Unsettled: refusal.says("not mergeable", "expected")}, true
}

func (r *Refusal) says(phrases ...string) bool {
	message := strings.ToLower(r.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}
