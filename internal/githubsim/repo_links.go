package githubsim

// repoLinksJSON holds the URL templates that the description requires of every repository.
type repoLinksJSON struct {
	Archive       string `json:"archive_url"`
	Assignees     string `json:"assignees_url"`
	Blobs         string `json:"blobs_url"`
	Branches      string `json:"branches_url"`
	Collaborators string `json:"collaborators_url"`
	Comments      string `json:"comments_url"`
	Commits       string `json:"commits_url"`
	Compare       string `json:"compare_url"`
	Contents      string `json:"contents_url"`
	Contributors  string `json:"contributors_url"`
	Deployments   string `json:"deployments_url"`
	Downloads     string `json:"downloads_url"`
	Events        string `json:"events_url"`
	Forks         string `json:"forks_url"`
	GitCommits    string `json:"git_commits_url"`
	GitRefs       string `json:"git_refs_url"`
	GitTags       string `json:"git_tags_url"`
	Hooks         string `json:"hooks_url"`
	IssueComment  string `json:"issue_comment_url"`
	IssueEvents   string `json:"issue_events_url"`
	Issues        string `json:"issues_url"`
	Keys          string `json:"keys_url"`
	Labels        string `json:"labels_url"`
	Languages     string `json:"languages_url"`
	Merges        string `json:"merges_url"`
	Milestones    string `json:"milestones_url"`
	Notifications string `json:"notifications_url"`
	Pulls         string `json:"pulls_url"`
	Releases      string `json:"releases_url"`
	Stargazers    string `json:"stargazers_url"`
	Statuses      string `json:"statuses_url"`
	Subscribers   string `json:"subscribers_url"`
	Subscription  string `json:"subscription_url"`
	Tags          string `json:"tags_url"`
	Teams         string `json:"teams_url"`
	Trees         string `json:"trees_url"`
}

func repoLinks(api string) repoLinksJSON {
	return repoLinksJSON{
		Archive:       api + "/{archive_format}{/ref}",
		Assignees:     api + "/assignees{/user}",
		Blobs:         api + "/git/blobs{/sha}",
		Branches:      api + "/branches{/branch}",
		Collaborators: api + "/collaborators{/collaborator}",
		Comments:      api + "/comments{/number}",
		Commits:       api + "/commits{/sha}",
		Compare:       api + "/compare/{base}...{head}",
		Contents:      api + "/contents/{+path}",
		Contributors:  api + "/contributors",
		Deployments:   api + "/deployments",
		Downloads:     api + "/downloads",
		Events:        api + "/events",
		Forks:         api + "/forks",
		GitCommits:    api + "/git/commits{/sha}",
		GitRefs:       api + "/git/refs{/sha}",
		GitTags:       api + "/git/tags{/sha}",
		Hooks:         api + "/hooks",
		IssueComment:  api + "/issues/comments{/number}",
		IssueEvents:   api + "/issues/events{/number}",
		Issues:        api + "/issues{/number}",
		Keys:          api + "/keys{/key_id}",
		Labels:        api + "/labels{/name}",
		Languages:     api + "/languages",
		Merges:        api + "/merges",
		Milestones:    api + "/milestones{/number}",
		Notifications: api + "/notifications{?since,all,participating}",
		Pulls:         api + "/pulls{/number}",
		Releases:      api + "/releases{/id}",
		Stargazers:    api + "/stargazers",
		Statuses:      api + "/statuses/{sha}",
		Subscribers:   api + "/subscribers",
		Subscription:  api + "/subscription",
		Tags:          api + "/tags",
		Teams:         api + "/teams",
		Trees:         api + "/git/trees{/sha}",
	}
}
