package githubsim

import (
	"regexp"
	"strings"
)

// audience says who may call an operation, before permissions are looked at.
type audience int

const (
	// everyone includes the public, for reading a public repository.
	everyone audience = iota
	// insiders must hold the permission even on a public repository.
	insiders
	// theApp is the App's JWT, which is good for nothing else.
	theApp
)

type route struct {
	method   string
	path     *regexp.Regexp
	handle   func(*call) reply
	audience audience
	// needs lists permissions, of which any one will do.
	needs []need
}

// on makes a route. In the pattern, R is a repository, # a number, * one path
// segment and ** one or more; all but R become the call's arguments.
func on(pattern string, handle func(*call) reply, needs ...need) route {
	method, path, _ := strings.Cut(pattern, " ")
	expr := strings.NewReplacer("**", "(.+)", "*", "([^/]+)", "#", `(\d+)`).Replace(path)
	return route{method: method, path: regexp.MustCompile("^" + expr + "$"), handle: handle, audience: everyone, needs: needs}
}

func (r route) only(a audience) route {
	r.audience = a
	return r
}

// routes lists every operation. The first that matches is used.
func routes() []route {
	var (
		metadata                    = read("metadata")
		readContents, writeContents = read("contents"), write("contents")
		readPulls, writePulls       = read("pull_requests"), write("pull_requests")
		readIssues, writeIssues     = read("issues"), write("issues")
	)
	return []route{
		on("GET /app", (*call).getApp).only(theApp),
		on("GET /app/hook/config", (*call).getHookConfig).only(theApp),
		on("GET /app/hook/deliveries", (*call).listDeliveries).only(theApp),
		on("POST /app-manifests/*/conversions", (*call).convertManifest),
		on("GET /app/installations", (*call).listInstallations).only(theApp),
		on("POST /app/installations/#/access_tokens", (*call).createToken).only(theApp),
		on("GET R/installation", (*call).getRepoInstallation).only(theApp),
		on("GET /installation/repositories", (*call).listInstallationRepos),
		on("GET /users/*", (*call).getUser),
		on("GET /orgs/*/teams/*/memberships/*", (*call).getTeamMembership),

		on("POST /orgs/*/repos", (*call).createRepo),
		on("DELETE R", (*call).deleteRepo, write("administration")),
		on("POST R/rulesets", (*call).createRuleset, write("administration")),
		on("POST R/pages", (*call).createSite, write("administration")),
		on("PUT R/contents/**", (*call).createFile, writeContents),

		on("GET R", (*call).getRepo, metadata),
		on("GET R/collaborators/*/permission", (*call).getPermission, metadata).only(insiders),
		on("GET R/activity", (*call).listActivity, readContents),
		on("GET R/branches/**", (*call).getBranch, readContents),
		on("GET R/rules/branches/**", (*call).listBranchRules, metadata),
		on("GET R/contents/**", (*call).getContents, readContents),
		on("GET R/tags", (*call).listTags, metadata),
		on("GET R/compare/**", (*call).compare, readContents),
		on("GET R/commits/*/pulls", (*call).listCommitPulls, readPulls),
		on("GET R/commits/**/check-runs", (*call).listCheckRuns, read("checks")),
		on("GET R/commits/**/check-suites", (*call).listCheckSuites, read("checks")),
		on("GET R/commits/**/status", (*call).getCombinedStatus, read("statuses")),
		on("GET R/commits/**", (*call).getCommit, readContents),
		on("POST R/check-runs", (*call).createCheckRun, write("checks")),
		on("POST R/check-runs/#/rerequest", (*call).rerequestCheckRun, write("checks")),
		on("PATCH R/check-runs/#", (*call).updateCheckRun, write("checks")),

		on("POST R/git/blobs", withHistory((*call).createBlob), writeContents),
		on("POST R/git/trees", withHistory((*call).createTree), writeContents),
		on("GET R/git/trees/**", withHistory((*call).getTree), readContents),
		on("POST R/git/commits", withHistory((*call).createGitCommit), writeContents),
		on("GET R/git/commits/*", withHistory((*call).getGitCommit), readContents),
		on("GET R/git/ref/**", withHistory((*call).getRef), readContents),
		on("GET R/git/matching-refs/?(.{0,})", withHistory((*call).listMatchingRefs), readContents),
		on("POST R/git/refs", withHistory((*call).createRef), writeContents),
		on("PATCH R/git/refs/**", withHistory((*call).updateRef), writeContents),
		on("DELETE R/git/refs/**", withHistory((*call).deleteRef), writeContents),

		on("GET R/pulls", (*call).listPulls, readPulls),
		on("POST R/pulls", (*call).createPull, writePulls),
		on("GET R/pulls/#", withPull((*call).getPull), readPulls, readContents),
		on("PATCH R/pulls/#", withPull((*call).updatePull), writePulls),
		on("GET R/pulls/#/files", withPull((*call).listPullFiles), readPulls),
		on("GET R/pulls/#/commits", withPull((*call).listPullCommits), readPulls),
		on("GET R/pulls/#/reviews", withPull((*call).listReviews), readPulls),
		on("GET R/pulls/#/requested_reviewers", withPull((*call).listRequestedReviewers), readPulls),
		on("POST R/pulls/#/requested_reviewers", withPull((*call).requestReviewers), writePulls),
		on("PUT R/pulls/#/merge", withPull((*call).mergePull), writeContents),
		on("PUT R/pulls/#/merge-async", withPull((*call).mergeAsync), writeContents),
		on("GET R/pulls/#/merge-async/*", withPull((*call).getAsyncMerge), writeContents),

		on("GET R/issues/#/comments", withPull((*call).listComments), readIssues, readPulls),
		on("POST R/issues/#/comments", withPull((*call).createComment), writeIssues, writePulls),
		on("GET R/issues/comments", (*call).listRepoComments, readIssues, readPulls),
		on("PATCH R/issues/comments/#", withComment((*call).updateComment), writeIssues, writePulls),
		on("DELETE R/issues/comments/#", withComment((*call).deleteComment), writeIssues, writePulls),
		on("GET R/issues/comments/#/reactions", withComment((*call).listReactions), readIssues),
		on("POST R/issues/comments/#/reactions", withComment((*call).createReaction), writeIssues),
		on("GET R/issues/#/events", withPull((*call).listIssueEvents), readIssues, readPulls),
		on("POST R/issues/#/labels", withPull((*call).addLabels), writeIssues, writePulls),
		on("DELETE R/issues/#/labels/**", withPull((*call).removeLabel), writeIssues, writePulls),

		on("GET R/pages", withSite((*call).getPages), read("pages")).only(insiders),
		on("GET R/pages/builds/latest", withSite((*call).getLatestBuild), read("pages")).only(insiders),
		on("POST R/pages/builds", withSite((*call).requestBuild), write("pages")),

		on("GET R/releases", (*call).listReleases, readContents),
		on("POST R/releases", (*call).createRelease, writeContents),
		on("GET R/releases/latest", (*call).getLatestRelease, readContents),
		on("GET R/releases/tags/**", (*call).getReleaseByTag, readContents),
		on("GET R/releases/#", withRelease((*call).getRelease), readContents),
		on("PATCH R/releases/#", withRelease((*call).updateRelease), writeContents),
		on("DELETE R/releases/#", withRelease((*call).deleteRelease), writeContents),
		on("GET R/releases/#/assets", withRelease((*call).listAssets), readContents),
		on("POST uploads:R/releases/#/assets", withRelease((*call).uploadAsset), writeContents),
		on("GET R/releases/assets/#", withAsset((*call).getAsset), readContents),
		on("DELETE R/releases/assets/#", withAsset((*call).deleteAsset), writeContents),
	}
}
