package simulation

import (
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// judgeSite holds every state that gh-pages was ever in to P1, P2 and P3.
func (w *world) judgeSite() {
	var (
		lastTree map[string][]byte
		last     = repo.NewIndexFile()
		digests  = map[version]string{}
	)
	for n, move := range w.charts.Moves(site) {
		if move.Forced || move.After == "" {
			w.fail("P2", "push %d to the site, by %s, was forced", n, move.Actor)
		}
		tree := must(w.charts.ReadTree(move.After))
		index, err := w.indexAt(move.After)
		if isOurs(move.Actor) {
			if err != nil || last == nil {
				w.fail("P2", "push %d replaced an unreadable index, or wrote one: %v", n, err)
			} else {
				w.judgePush(n, last, index, digests)
			}
			for _, file := range keys(lastTree) {
				if now, kept := tree[file]; file != indexFile && (!kept || !slices.Equal(now, lastTree[file])) {
					w.fail("P1", "push %d changed or removed %s", n, file)
				}
			}
		}
		if lastTree, last = tree, index; err != nil {
			last = nil
			continue
		}
		for _, e := range entriesOf(index) {
			v := versionOf(e)
			if first, known := digests[v]; known && first != e.Digest {
				w.fail("P1", "push %d gave %s another digest", n, v)
			}
			if digests[v] = e.Digest; find(index, v) != e {
				w.fail("P6", "after push %d, %s is listed twice", n, v)
			}
			if w.archiveAt(move.After, e) == nil {
				w.fail("P3", "after push %d, %s is listed without its archive", n, v)
			}
		}
	}
	for v := range digests {
		if last == nil || find(last, v) == nil {
			w.fail("P2", "%s was once listed, and is not in the end", v)
		}
	}
	if moves := w.charts.Moves("main"); len(moves) > 1 {
		w.fail("P5", "%s wrote to main of the charts repository", moves[1].Actor)
	}
}

func (w *world) judgePush(n int, before, after *repo.IndexFile, ever map[version]string) {
	for _, e := range entriesOf(before) {
		if now := find(after, versionOf(e)); now == nil {
			w.fail("P2", "push %d lost %s", n, versionOf(e))
		} else if !reflect.DeepEqual(e, now) {
			w.fail("P1", "push %d changed the entry of %s", n, versionOf(e))
		}
	}
	for _, e := range entriesOf(after) {
		switch v := versionOf(e); {
		case find(before, v) != nil:
		case ever[v] != "":
			w.counts[restored]++
		default:
			w.counts[published]++
		}
	}
}

// download fetches a file of the site as a user would.
func (w *world) download(address string) []byte {
	req := must(http.NewRequestWithContext(w.ctx, http.MethodGet, must(repo.ResolveReferenceURL(w.charts.PagesURL(), address)), nil))
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	return must(io.ReadAll(resp.Body))
}

var (
	publishedComment = regexp.MustCompile(`(?m)^<!-- chartwright:published (\S+) (\S+) `)
	releaseCheck     = regexp.MustCompile(`^chartwright/release (\S+) (\S+) `)
)

// announcements counts, by version, the App's comments and checks that say that it is out.
func (w *world) announcements() map[version]int {
	counts := map[version]int{}
	for _, r := range w.publishers {
		for _, pull := range r.Pulls() {
			for _, comment := range pull.Comments() {
				for _, m := range publishedComment.FindAllStringSubmatch(comment.Body, -1) {
					if isOurs(comment.Author) {
						counts[version{m[1], m[2]}]++
					}
				}
			}
		}
		for _, commit := range must(r.Log("main")) {
			for _, run := range r.CheckRuns(commit.SHA) {
				if m := releaseCheck.FindStringSubmatch(run.Name); m != nil && run.Conclusion == "success" {
					counts[version{m[1], m[2]}]++
				}
			}
		}
	}
	return counts
}

// judgeAnnouncements holds each new one to what Pages serves at this moment.
func (w *world) judgeAnnouncements() {
	for v, n := range w.announcements() {
		if n <= w.heard[v] {
			continue
		}
		w.heard[v] = n
		w.did(announced, v)
		served := w.charts.ServedCommit()
		if index, err := w.indexAt(served); err != nil || w.archiveAt(served, find(index, v)) == nil {
			w.fail("P3", "%s was announced before the site served it", v)
		}
	}
}

// saidOf returns all that the App has said of a setting, on its pull request or its commit.
func saidOf(r *githubsim.Repo, s setting) string {
	var said strings.Builder
	if s.pull != nil {
		for _, comment := range s.pull.Comments() {
			said.WriteString(comment.Body)
		}
	}
	for _, run := range r.CheckRuns(s.commit) {
		if releaseCheck.MatchString(run.Name) {
			said.WriteString(run.Summary)
		}
	}
	return strings.ReplaceAll(said.String(), "\u200b", "")
}
