package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Comment is a comment on a pull request's conversation.
type Comment struct {
	ID           int64
	Author, Body string
	// Reactions are spelt as in the API: "+1", "eyes", "confused".
	Reactions []string
}

type comment struct {
	id               int64
	pull             *Pull
	author           *account
	body             string
	created, updated time.Time
	reactions        []*reaction
}

type reaction struct {
	id      int64
	author  *account
	content string
	created time.Time
}

// Comment adds a comment.
func (p *Pull) Comment(login, body string) (id int64, err error) {
	defer p.s.lock()()
	cm, err := p.addComment(p.s.user(login), body)
	if err != nil {
		return 0, err
	}
	return cm.id, nil
}

// EditComment replaces the text of anyone's comment, which keeps its author.
// The API shows an edit only by updated_at, so one within the same second does not show.
func (p *Pull) EditComment(login string, id int64, body string) error {
	defer p.s.lock()()
	cm := p.findComment(id)
	if cm == nil {
		return errNotFound()
	}
	return cm.edit(p.s.user(login), body)
}

// DeleteComment deletes anyone's comment.
func (p *Pull) DeleteComment(login string, id int64) error {
	defer p.s.lock()()
	cm := p.findComment(id)
	if cm == nil {
		return errNotFound()
	}
	cm.remove(p.s.user(login))
	return nil
}

// Comments returns the comments, oldest first.
func (p *Pull) Comments() []Comment {
	defer p.s.lock()()
	var comments []Comment
	for _, cm := range p.comments {
		out := Comment{ID: cm.id, Author: cm.author.login, Body: cm.body}
		for _, re := range cm.reactions {
			out.Reactions = append(out.Reactions, re.content)
		}
		comments = append(comments, out)
	}
	return comments
}

func (p *Pull) findComment(id int64) *comment {
	return find(p.comments, func(cm *comment) bool { return cm.id == id })
}

func checkComment(body string) error {
	if strings.TrimSpace(body) == "" {
		return invalidField("IssueComment", "body", "missing_field")
	}
	return checkLength("IssueComment", "body", body, maxBodyLength)
}

func (p *Pull) addComment(by *account, body string) (*comment, error) {
	if err := checkComment(body); err != nil {
		return nil, err
	}
	now := p.s.stamp()
	cm := &comment{id: p.s.nextID(), pull: p, author: by, body: body, created: now, updated: now}
	p.comments = append(p.comments, cm)
	cm.announce(by, "created", nil)
	return cm, nil
}

func (cm *comment) edit(by *account, body string) error {
	if err := checkComment(body); err != nil {
		return err
	}
	changes := &changesJSON{Body: &fromJSON{cm.body}}
	cm.body, cm.updated = body, cm.pull.s.stamp()
	cm.announce(by, "edited", changes)
	return nil
}

func (cm *comment) remove(by *account) {
	cm.pull.comments = without(cm.pull.comments, cm)
	cm.announce(by, "deleted", nil)
}

type commentJSON struct {
	identityJSON
	Body              string             `json:"body"`
	User              *userJSON          `json:"user"`
	AuthorAssociation string             `json:"author_association"`
	ViaApp            *appJSON           `json:"performed_via_github_app"`
	Reactions         reactionRollupJSON `json:"reactions"`
	CreatedAt         time.Time          `json:"created_at"`
	UpdatedAt         time.Time          `json:"updated_at"`
	URL               string             `json:"url"`
	HTMLURL           string             `json:"html_url"`
	IssueURL          string             `json:"issue_url"`
}

type reactionRollupJSON struct {
	URL        string `json:"url"`
	TotalCount int    `json:"total_count"`
	PlusOne    int    `json:"+1"`
	MinusOne   int    `json:"-1"`
	Laugh      int    `json:"laugh"`
	Confused   int    `json:"confused"`
	Heart      int    `json:"heart"`
	Hooray     int    `json:"hooray"`
	Rocket     int    `json:"rocket"`
	Eyes       int    `json:"eyes"`
}

func (cm *comment) json() commentJSON {
	p := cm.pull
	api := fmt.Sprintf("%s/issues/comments/%d", p.repo.apiURL(), cm.id)
	n := map[string]int{}
	for _, re := range cm.reactions {
		n[re.content]++
	}
	return commentJSON{
		identityJSON: identity(cm.id), Body: cm.body, User: p.s.userJSON(cm.author),
		AuthorAssociation: p.repo.association(cm.author), ViaApp: p.s.viaApp(cm.author),
		Reactions: reactionRollupJSON{
			URL: api + "/reactions", TotalCount: len(cm.reactions),
			PlusOne: n["+1"], MinusOne: n["-1"], Laugh: n["laugh"], Confused: n["confused"],
			Heart: n["heart"], Hooray: n["hooray"], Rocket: n["rocket"], Eyes: n["eyes"],
		},
		CreatedAt: cm.created, UpdatedAt: cm.updated,
		URL: api, HTMLURL: fmt.Sprintf("%s#issuecomment-%d", p.htmlURL(), cm.id), IssueURL: p.issueURL(),
	}
}

func withComment(handle func(*call, *comment) reply) func(*call) reply {
	return func(c *call) reply {
		for _, p := range c.repo.pulls {
			if cm := p.findComment(c.id()); cm != nil {
				return handle(c, cm)
			}
		}
		return notFound()
	}
}

func (c *call) listComments(p *Pull) reply {
	since, err := time.Parse(time.RFC3339, c.param("since", time.Time{}.Format(time.RFC3339)))
	if err != nil {
		return failed(invalidField("IssueComment", "since", "invalid"))
	}
	comments := filter(p.comments, func(cm *comment) bool { return !cm.updated.Before(since) })
	return ok(each(page(c, comments), (*comment).json))
}

// listRepoComments lists by ascending id. The direction is ignored without a sort.
func (c *call) listRepoComments() reply {
	since, err := time.Parse(time.RFC3339, c.param("since", time.Time{}.Format(time.RFC3339)))
	if err != nil {
		return failed(invalidField("IssueComment", "since", "invalid"))
	}
	var comments []*comment
	for _, p := range c.repo.pulls {
		comments = append(comments, filter(p.comments, func(cm *comment) bool { return !cm.updated.Before(since) })...)
	}
	slices.SortFunc(comments, func(a, b *comment) int { return cmp.Compare(a.id, b.id) })
	sort := c.param("sort", "")
	if sort == "updated" {
		slices.SortStableFunc(comments, func(a, b *comment) int { return a.updated.Compare(b.updated) })
	}
	if sort != "" && c.param("direction", "") == "desc" {
		slices.Reverse(comments)
	}
	return ok(each(page(c, comments), (*comment).json))
}

type commentRequest struct {
	Body string `json:"body"`
}

func (c *call) createComment(p *Pull) reply {
	var in commentRequest
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	cm, err := p.addComment(c.who.account, in.Body)
	if err != nil {
		return failed(err)
	}
	return created(cm.json())
}

func (c *call) updateComment(cm *comment) reply {
	var in commentRequest
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if err := cm.edit(c.who.account, in.Body); err != nil {
		return failed(err)
	}
	return ok(cm.json())
}

func (c *call) deleteComment(cm *comment) reply {
	cm.remove(c.who.account)
	return noContent()
}

type reactionJSON struct {
	identityJSON
	User      *userJSON `json:"user"`
	Content   string    `json:"content"`
	CreatedAt time.Time `json:"created_at"`
}

func (s *Server) reactionJSON(re *reaction) reactionJSON {
	return reactionJSON{identity(re.id), s.userJSON(re.author), re.content, re.created}
}

func (c *call) listReactions(cm *comment) reply {
	reactions := filter(cm.reactions, func(re *reaction) bool { return re.content == c.param("content", re.content) })
	return ok(each(page(c, reactions), c.reactionJSON))
}

func (c *call) createReaction(cm *comment) reply {
	var in struct {
		Content string `json:"content"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if in.Content == "" {
		return failed(errNotSupplied("content"))
	}
	if err := checkEnum("content", in.Content, "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"); err != nil {
		return failed(err)
	}
	if re := find(cm.reactions, func(re *reaction) bool { return re.author == c.who.account && re.content == in.Content }); re != nil {
		return ok(c.reactionJSON(re))
	}
	re := &reaction{id: c.nextID(), author: c.who.account, content: in.Content, created: c.stamp()}
	cm.reactions = append(cm.reactions, re)
	return created(c.reactionJSON(re))
}
