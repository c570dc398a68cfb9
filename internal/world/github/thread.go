package github

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Thread is a pull request's comments as they were just read. The App's own
// comments each have a topic, so that saying something again changes nothing.
type Thread struct {
	Comments []approval.Comment

	repo   *Repo
	number int
}

// Thread reads a pull request's comments, oldest first.
func (r *Repo) Thread(ctx context.Context, number int) (*Thread, error) {
	list, err := all[*gh.IssueComment](ctx, r.read, "list comments", r.path("issues/%d/comments", number), nil)
	if err != nil {
		return nil, err
	}
	thread := &Thread{repo: r, number: number}
	for _, c := range list {
		thread.Comments = append(thread.Comments, comment(c))
	}
	return thread, nil
}

// Refresh reads the comments again.
func (t *Thread) Refresh(ctx context.Context) error {
	now, err := t.repo.Thread(ctx, t.number)
	if err == nil {
		t.Comments = now.Comments
	}
	return err
}

func comment(c *gh.IssueComment) approval.Comment {
	return approval.Comment{
		ID: c.GetID(), Author: person(c.User), Body: c.GetBody(), URL: c.GetHTMLURL(),
		Created: c.GetCreatedAt().Time, Updated: c.GetUpdatedAt().Time,
		Reacted: c.Reactions == nil || c.Reactions.GetTotalCount() > 0,
	}
}

// Topic tells the App's comments on one pull request apart. It is stored in the comment.
type Topic = forge.Topic

func marker(t Topic) string {
	return "<!-- chartwright:" + strings.NewReplacer("%", "%25", ">", "%3E", "--", "-%2D").Replace(string(t)) + " -->"
}

// isOn takes any bot's comment that begins with a marker, so that the App and a run go on from each other's words.
func (t *Thread) isOn(topic Topic) func(approval.Comment) bool {
	return func(c approval.Comment) bool {
		return c.Author.Bot && slices.Contains(topicsOf(c), topic)
	}
}

// Said reports whether the App has a comment on the topic.
func (t *Thread) Said(topic Topic) bool { return slices.ContainsFunc(t.Comments, t.isOn(topic)) }

// Remarks returns the App's first comment on each topic.
func (t *Thread) Remarks() forge.Said {
	said := forge.Said{}
	for _, c := range slices.Backward(t.Comments) {
		for _, topic := range topicsOf(c) {
			if c.Author.Bot {
				said[topic] = forge.Remark{At: c.Created, Text: c.Body, ByOther: c.Author.ID != t.repo.Bot.ID}
			}
		}
	}
	return said
}

var markedTopic = regexp.MustCompile(`^<!-- chartwright:([^>]*) -->\s*`)

// topicsOf reads a comment's marker. Only an announcement has more than one.
func topicsOf(c approval.Comment) (topics []Topic) {
	for rest := c.Body; ; {
		match := markedTopic.FindStringSubmatch(rest)
		if match == nil || len(topics) > 0 && !strings.HasPrefix(match[1], Published) {
			return topics
		}
		topic, _ := url.PathUnescape(match[1])
		topics, rest = append(topics, Topic(topic)), rest[len(match[0]):]
	}
}

// Published begins the topic of an announcement.
const Published = "published "

// Announce adds words to the pull request's one announcement, unless the topic is announced already.
func (t *Thread) Announce(ctx context.Context, topic Topic, words string) error {
	const room = 60_000
	if t.Said(topic) {
		return t.Tidy(ctx)
	}
	i := slices.IndexFunc(t.Comments, func(c approval.Comment) bool {
		return c.Author.Bot && strings.HasPrefix(c.Body, "<!-- chartwright:"+Published) && len(c.Body)+len(words) < room
	})
	if i < 0 {
		return t.add(ctx, marker(topic)+"\n"+words)
	}
	first, rest, _ := strings.Cut(t.Comments[i].Body, "\n")
	return t.edit(ctx, i, first+"\n"+marker(topic)+"\n"+rest+"\n\n"+words)
}

// Say makes words the App's one comment on the topic.
func (t *Thread) Say(ctx context.Context, topic Topic, words string) error {
	body, gist := marker(topic)+"\n"+words, text.Shorten(unfenced.Replace(words), 160)
	i := slices.IndexFunc(t.Comments, t.isOn(topic))
	if i < 0 {
		return t.repo.Do(Deedf("comment on #%d: %s", t.number, gist), func() error { return t.add(ctx, body) })
	}
	if !forge.SameText(t.Comments[i].Body, body) {
		if err := t.repo.Do(Deedf("change a comment on #%d to: %s", t.number, gist), func() error { return t.edit(ctx, i, body) }); err != nil {
			return err
		}
	}
	return t.remove(ctx, topic, t.Comments[i].ID)
}

var unfenced = strings.NewReplacer("```text", "", "```", "")

func (t *Thread) add(ctx context.Context, body string) error {
	r := t.repo
	created, _, err := r.write.Issues.CreateComment(ctx, r.owner, r.name, t.number, &gh.IssueComment{Body: &body})
	if err != nil {
		return classify("comment", err)
	}
	t.Comments = append(t.Comments, comment(created))
	// Another process may have said the same meanwhile, and no later look need come back to this topic.
	if err := t.Refresh(ctx); err != nil {
		return err
	}
	return t.Tidy(ctx)
}

func (t *Thread) edit(ctx context.Context, i int, body string) error {
	r := t.repo
	if _, _, err := r.write.Issues.EditComment(ctx, r.owner, r.name, t.Comments[i].ID, &gh.IssueComment{Body: &body}); err != nil {
		return classify("edit a comment", err)
	}
	t.Comments[i].Body = body
	return nil
}

// Unsay deletes the App's comment on the topic, if it has one.
func (t *Thread) Unsay(ctx context.Context, topic Topic) error { return t.remove(ctx, topic, 0) }

// Tidy deletes each comment whose topics earlier ones have.
func (t *Thread) Tidy(ctx context.Context) error {
	said, repeats := map[Topic]bool{}, map[int64]bool{}
	for _, c := range t.Comments {
		if topics := topicsOf(c); c.Author.Bot && len(topics) > 0 {
			repeats[c.ID] = !slices.ContainsFunc(topics, func(topic Topic) bool { return !said[topic] })
			for _, topic := range topics {
				said[topic] = true
			}
		}
	}
	return t.removeAll(ctx, func(c approval.Comment) bool { return repeats[c.ID] })
}

func (t *Thread) remove(ctx context.Context, topic Topic, keep int64) error {
	return t.removeAll(ctx, func(c approval.Comment) bool { return c.ID != keep && t.isOn(topic)(c) })
}

func (t *Thread) removeAll(ctx context.Context, extra func(approval.Comment) bool) error {
	for _, c := range t.Comments {
		if !extra(c) {
			continue
		}
		err := t.repo.Do(Deedf("delete an outdated comment of its own on #%d", t.number), func() error {
			_, err := t.repo.write.Issues.DeleteComment(ctx, t.repo.owner, t.repo.name, c.ID)
			return classify("delete a comment", err)
		})
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	t.Comments = slices.DeleteFunc(slices.Clone(t.Comments), extra)
	return nil
}

// Reaction is an emoji that the App answers with.
type Reaction string

// The App's reactions.
const (
	Accepted Reaction = "+1"
	Refused  Reaction = "confused"
)

// Reacted reports whether the App has reacted to a comment.
func (t *Thread) Reacted(ctx context.Context, c approval.Comment) (bool, error) {
	if !c.Reacted {
		return false, nil
	}
	r := t.repo
	reactions, err := all[*gh.Reaction](ctx, r.read, "list reactions", r.path("issues/comments/%d/reactions", c.ID), nil)
	if errors.Is(err, ErrNotFound) {
		return true, nil // the comment is gone, and needs no answer
	}
	return slices.ContainsFunc(reactions, func(reaction *gh.Reaction) bool { return reaction.GetUser().GetID() == r.Bot.ID }), err
}

// React answers a comment with an emoji.
func (t *Thread) React(ctx context.Context, c approval.Comment, reaction Reaction) error {
	err := t.repo.Do(Deedf("react to %s's comment on #%d with :%s:", c.Author.Login, t.number, reaction), func() error {
		_, _, err := t.repo.write.Reactions.CreateIssueCommentReaction(ctx, t.repo.owner, t.repo.name, c.ID, string(reaction))
		return classify("react to a comment", err)
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
