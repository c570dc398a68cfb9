package githubsim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestPullLifecycle(t *testing.T) {
	w := newWorld(t)
	must(w.repo.Commit("ann", "x/y", "Move", githubsim.Files{"a.txt": {Delete: true}, "b.txt": {Data: must(w.repo.ReadFile("main", "a.txt"))}}))
	const open = `{"title":"t","head":"x/y","base":"main"}`
	w.send("POST pulls", open).want(201, "number", "1", "user.login", bot, "mergeable", "<nil>")
	w.send("POST pulls", open).says(422, "already exists")
	w.send("POST pulls", `{"title":"t","head":"main","base":"main"}`).says(422, "No commits")
	w.send("PATCH pulls/1", `{"body":%q}`, strings.Repeat("x", 65_537)).want(422)
	w.send("PATCH pulls/1", `{"body":"b"}`).want(200, "title", "t", "body", "b")

	p, head := w.repo.Pulls()[0], w.commit("x/y", "c", "1\n2\n")
	w.get("pulls/1/files").want(200, "*.status", "renamed,added", "0.previous_filename", "a.txt", "1.additions", "2")
	w.get("pulls/1/commits").want(200, "1.sha", head)
	w.get("commits/"+head+"/pulls").want(200, "*.number", "1")

	fork := must(w.repo.Fork("eve"))
	must(fork.Commit("eve", "x/y", "Fork", githubsim.Text(map[string]string{"e": "e"})))
	must(w.repo.OpenPull("eve", githubsim.NewPull{Head: "x/y", From: fork}))
	equal(t, w.clone(w.token).run("ls-remote", fork.CloneURL(), "x/y"), fork.Head("x/y")+"\trefs/heads/x/y")
	w.get("pulls").want(200, "*.head.repo.full_name", "eve/app,acme/app")
	w.get("pulls?head=acme:x/y&base=main").want(200, "*.number", "1")

	w.send("PATCH pulls/1", `{"state":"closed"}`).want(200, "state", "closed")
	check(p.Reopen("ann"))
	check(w.repo.DeleteBranch("bob", "x/y"))
	contains(t, p.Reopen("ann"), "deleted")
	w.get("pulls?state=all&sort=updated&direction=desc").want(200, "*.state", "closed,open")
	w.get("issues/1/events").want(200, "*.event", "closed,reopened,closed,head_ref_deleted", "2.actor.login", "bob")
	w.get("git/ref/pull/1/head").want(200, "object.sha", head)
}

func TestMergeMethods(t *testing.T) {
	for method, messages := range map[string][]string{
		"merge":  {"Merge pull request #1 from acme/x\n\nPropose x"},
		"squash": {"Propose x (#1)\n\n* Change a.txt\n\n* Change b"},
		"rebase": {"Change b", "Change a.txt"},
	} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t)
			p := w.pull("a.txt", "one\n2\n3\n4\n5\n6\n7\n")
			stale, head := p.Info().HeadSHA, w.commit("x", "b", "b")
			base := w.commit("main", "a.txt", "1\n2\n3\n4\n5\n6\nseven\n")
			w.send("PUT pulls/1/merge", `{"sha":%q}`, stale).want(409)
			merged := w.send("PUT pulls/1/merge", `{"sha":%q,"merge_method":%q}`, head, method).want(200).get("sha")
			w.send("PUT pulls/1/merge", `{}`).want(405)

			equal(t, must(w.repo.ReadTree("main")), map[string][]byte{"a.txt": []byte("one\n2\n3\n4\n5\n6\nseven\n"), "b": []byte("b")})
			log := must(w.repo.Log("main"))
			equal(t, log[len(messages)].SHA, base)
			w.get("commits/"+merged+"/pulls").want(200, "*.number", "")
			w.Advance(githubsim.LookupLag)
			for i, message := range messages {
				equal(t, log[i].Message, message)
				equal(t, log[i].Verified, method != "rebase")
				w.get("commits/"+log[i].SHA+"/pulls").want(200, "*.merge_commit_sha", merged)
			}
			w.get("commits/"+base+"/pulls").want(200, "*.number", "")
			w.get("pulls/1").want(200, "merged", "true", "merged_by.login", bot, "changed_files", "2")
			w.get("activity").want(200, "0.activity_type", "pr_merge")
			w.get("issues/1/events").want(200, "*.event", "merged,closed")
		})
	}
}

func TestMergeRefusals(t *testing.T) {
	w := newWorld(t)
	p := w.pull("a.txt", "mine\n")
	refused := func(state, reason string) {
		t.Helper()
		w.get("pulls/1").want(200, "mergeable_state", state)
		w.send("PUT pulls/1/merge", `{}`).says(405, reason)
	}
	check(p.SetDraft("ann", true))
	refused("draft", "draft")
	check(p.SetDraft("ann", false))
	w.repo.AllowMerges(githubsim.Squash)
	refused("clean", "not allowed")
	w.repo.AllowMerges()

	w.repo.Protect("main", githubsim.Protection{RequiredChecks: []string{"ci"}, Strict: true, RequiredReviews: 1})
	w.get("branches/main").want(200, "protected", "true", "protection.required_status_checks.contexts.*", "ci")
	w.get("rules/branches/main").want(200, "*.type", "")
	contains(t, p.Review("ann", "APPROVED", ""), "your own")
	check(p.Review("bob", "APPROVED", ""))
	refused("blocked", "approving review")
	w.repo.Grant("bob", "write")
	refused("blocked", "is expected")
	w.repo.SetCheck(p.Info().HeadSHA, "ci", "completed", "success")
	w.repo.SetStatus(p.Info().HeadSHA, "optional", "failure")
	w.get("pulls/1").want(200, "mergeable_state", "unstable")
	check(p.DismissReviews("ann", "bob"))
	w.get("pulls/1/reviews").want(200, "*.state", "DISMISSED")
	refused("blocked", "approving review")

	w.commit("main", "b", "b")
	refused("behind", "is expected")
	w.commit("main", "a.txt", "theirs\n")
	w.repo.SetSlowMergeability(true)
	w.get("pulls/1").want(200, "mergeable", "<nil>")
	refused("dirty", "not mergeable")
}

func TestMergeQueue(t *testing.T) {
	w := newWorld(t)
	p := w.pull("b", "b")
	w.repo.Protect("main", githubsim.Protection{
		Ruleset: true, MergeQueue: true, RequiredChecks: []string{"ci"}, MergeMethods: []githubsim.MergeMethod{githubsim.Squash},
	})
	w.get("rules/branches/main").want(200,
		"*.type", "deletion,non_fast_forward,pull_request,required_status_checks,merge_queue", "2.parameters.allowed_merge_methods.*", "squash")
	w.send("PUT pulls/1/merge", `{"merge_method":"squash"}`).says(405, "merge queue")

	group := must(w.repo.RequestMergeGroup(p))
	equal(t, w.repo.Head("gh-readonly-queue/main/pr-1-"+w.root), group)
	_, err := p.Merge("ann", githubsim.Squash)
	contains(t, err, "is expected")
	w.repo.SetStatus(group, "ci", "success")
	equal(t, must(p.Merge("ann", githubsim.Squash)), group)
	equal(t, w.repo.Head("main"), group)
}

func TestAsyncMergeTellsOnlyInItsResult(t *testing.T) {
	w := newWorld(t)
	p := w.pull("b", "b")
	w.send("PUT pulls/1/merge-async", `{}`).want(404)
	p.SetStacked()
	result := func() response {
		return w.get("pulls/1/merge-async/" + w.send("PUT pulls/1/merge-async", `{"merge_action":"merge_queue"}`).want(202, "status", "pending").get("details.uuid"))
	}
	result().want(200, "status", "failed")
	w.repo.Protect("main", githubsim.Protection{MergeQueue: true})
	result().want(200, "status", "enqueued")
	equal(t, p.Queued(), true)
}

func TestPushingTheHeadToTheBaseMerges(t *testing.T) {
	w := newWorld(t)
	p := w.pull("b", "b")
	check(w.repo.SetBranch("bob", "release", w.root))
	check(p.Retarget("ann", "release"))
	check(w.repo.SetBranch("bob", "release", p.Info().HeadSHA))
	equal(t, p.Info().MergedBy, "bob")
}

func TestConversation(t *testing.T) {
	w := newWorld(t)
	p := w.pull("b", "b")
	id := must(p.Comment("bob", "/approve"))
	w.Advance(time.Minute)
	check(p.EditComment("ann", id, "edited"))
	ours := w.send("POST issues/1/comments", `{"body":"a"}`).want(201, "performed_via_github_app.slug", "chartwright").get("url")
	w.send("PATCH "+ours, `{"body":%q}`, strings.Repeat("x", 65_537)).want(422)
	w.send("PATCH "+ours, `{"body":"b"}`).want(200)
	list := w.get("issues/1/comments").want(200, "*.body", "edited,b", "*.user.login", "bob,"+bot)
	equal(t, list.get("0.created_at") < list.get("0.updated_at"), true)
	w.get("issues/comments?direction=desc").want(200, "*.body", "edited,b")
	w.get("issues/comments?sort=created&direction=desc").want(200, "*.body", "b,edited")
	w.get("issues/comments?since=2999-01-01T00:00:00Z").want(200, "*.body", "")
	w.send("DELETE "+ours, "").want(204)

	reactions := list.get("0.reactions.url")
	w.send("POST "+reactions, `{"content":"eyes"}`).want(201)
	w.send("POST "+reactions, `{"content":"eyes"}`).want(200)
	w.get(reactions).want(200, "*.user.login", bot)
	equal(t, p.Comments(), []githubsim.Comment{{ID: id, Author: "bob", Body: "edited", Reactions: []string{"eyes"}}})

	check(p.Label("bob", "semver/minor"))
	w.send("POST issues/1/labels", `["SEMVER/minor","a"]`).want(200, "*.name", "semver/minor,a")
	w.send("POST issues/1/labels", `{"labels":["b"]}`).want(200)
	w.send("DELETE issues/1/labels/semver/minor", "").want(200, "*.name", "a,b")
	w.get("issues/1/events").want(200, "*.event", "labeled,labeled,labeled,unlabeled", "0.actor.login", "bob", "3.label.name", "semver/minor")

	w.AddTeamMember("acme", "release", "bob", false)
	const ask = `{"reviewers":["bob"],"team_reviewers":["release"]}`
	w.send("POST pulls/1/requested_reviewers", ask).says(422, "collaborators")
	w.repo.Grant("bob", "read")
	w.send("POST pulls/1/requested_reviewers", ask).want(201)
	w.get("pulls/1/requested_reviewers").want(200, "users.*.login", "bob", "teams.*.slug", "release")
}
