package githubsim

import (
	"net/http"
	"strings"
)

func (c *call) getBranch() reply {
	name := c.args[0]
	tip := c.repo.tip(name)
	if tip == nil {
		return failed(refuse(http.StatusNotFound, "Branch not found"))
	}
	type checkJSON struct {
		Context string `json:"context"`
		AppID   null   `json:"app_id"`
	}
	type requiredChecksJSON struct {
		EnforcementLevel string      `json:"enforcement_level"`
		Contexts         []string    `json:"contexts"`
		Checks           []checkJSON `json:"checks"`
	}
	type protectionJSON struct {
		Enabled        bool               `json:"enabled"`
		RequiredChecks requiredChecksJSON `json:"required_status_checks"`
	}
	type linksJSON struct {
		Self string `json:"self"`
		HTML string `json:"html"`
	}
	// Without Administration, the names of its checks are all that shows of classic protection.
	p, protected := c.repo.protections[name]
	classic := protected && !p.Ruleset
	required := requiredChecksJSON{EnforcementLevel: "off", Contexts: []string{}}
	if classic && len(p.RequiredChecks) > 0 {
		required.EnforcementLevel, required.Contexts = "everyone", p.RequiredChecks
	}
	required.Checks = each(required.Contexts, func(name string) checkJSON { return checkJSON{Context: name} })
	self := c.repo.apiURL() + "/branches/" + name
	return ok(struct {
		Name          string         `json:"name"`
		Commit        commitJSON     `json:"commit"`
		Protected     bool           `json:"protected"`
		Protection    protectionJSON `json:"protection"`
		ProtectionURL string         `json:"protection_url"`
		Links         linksJSON      `json:"_links"`
	}{
		name, c.repo.commitJSON(tip), protected, protectionJSON{classic, required},
		self + "/protection", linksJSON{self, c.repo.htmlURL() + "/tree/" + name},
	})
}

type ruleJSON struct {
	Type       string              `json:"type"`
	Parameters *ruleParametersJSON `json:"parameters,omitempty"`
	SourceType string              `json:"ruleset_source_type"`
	Source     string              `json:"ruleset_source"`
	RulesetID  int64               `json:"ruleset_id"`
}

// ruleParametersJSON has one of its parts set, according to the rule's type.
type ruleParametersJSON struct {
	*pullRuleJSON
	*checksRuleJSON
	*queueRuleJSON
}

type pullRuleJSON struct {
	Approvals           int           `json:"required_approving_review_count"`
	AllowedMergeMethods []MergeMethod `json:"allowed_merge_methods"`
	DismissStale        bool          `json:"dismiss_stale_reviews_on_push"`
	CodeOwners          bool          `json:"require_code_owner_review"`
	LastPushApproval    bool          `json:"require_last_push_approval"`
	ThreadResolution    bool          `json:"required_review_thread_resolution"`
}

type checksRuleJSON struct {
	Checks []contextJSON `json:"required_status_checks"`
	Strict bool          `json:"strict_required_status_checks_policy"`
}

type contextJSON struct {
	Context string `json:"context"`
}

type queueRuleJSON struct {
	MergeMethod      string `json:"merge_method"`
	GroupingStrategy string `json:"grouping_strategy"`
	TimeoutMinutes   int    `json:"check_response_timeout_minutes"`
	MaxToBuild       int    `json:"max_entries_to_build"`
	MaxToMerge       int    `json:"max_entries_to_merge"`
	MinToMerge       int    `json:"min_entries_to_merge"`
	WaitMinutes      int    `json:"min_entries_to_merge_wait_minutes"`
}

func (c *call) listBranchRules() reply {
	rules := []ruleJSON{}
	p := c.repo.protections[c.args[0]]
	if !p.Ruleset {
		return ok(rules)
	}
	add := func(kind string, parameters *ruleParametersJSON) {
		rules = append(rules, ruleJSON{kind, parameters, "Repository", c.repo.fullName(), c.repo.id})
	}
	add("deletion", nil)
	add("non_fast_forward", nil)
	if p.SignedCommits {
		add("required_signatures", nil)
	}
	if p.LinearHistory {
		add("required_linear_history", nil)
	}
	if p.needsPull() {
		rule := &pullRuleJSON{Approvals: p.RequiredReviews, AllowedMergeMethods: p.methods()}
		add("pull_request", &ruleParametersJSON{pullRuleJSON: rule})
	}
	if len(p.RequiredChecks) > 0 {
		checks := each(p.RequiredChecks, func(name string) contextJSON { return contextJSON{name} })
		add("required_status_checks", &ruleParametersJSON{checksRuleJSON: &checksRuleJSON{checks, p.Strict}})
	}
	if p.MergeQueue {
		add("merge_queue", &ruleParametersJSON{queueRuleJSON: &queueRuleJSON{
			MergeMethod: strings.ToUpper(string(c.repo.queueMethod(p))), GroupingStrategy: "ALLGREEN",
			TimeoutMinutes: 60, MaxToBuild: 1, MaxToMerge: 1, MinToMerge: 1,
		}})
	}
	return ok(page(c, rules))
}

func (c *call) listTags() reply {
	type tagJSON struct {
		Name       string      `json:"name"`
		NodeID     string      `json:"node_id"`
		Commit     pointerJSON `json:"commit"`
		ZipballURL string      `json:"zipball_url"`
		TarballURL string      `json:"tarball_url"`
	}
	r := c.repo
	return ok(each(page(c, reversed(r.git.RefNames(tagsPrefix))), func(ref string) tagJSON {
		return tagJSON{
			Name: strings.TrimPrefix(ref, tagsPrefix), NodeID: "REF_" + ref,
			Commit:     r.pointer("/commits/", r.git.Ref(ref).Commit.SHA),
			ZipballURL: r.apiURL() + "/zipball/" + ref, TarballURL: r.apiURL() + "/tarball/" + ref,
		}
	}))
}
