package proposal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Told is the pull request that brought a version of a chart, with what the App has said there.
type Told struct {
	Pull     forge.Pull
	Chart    string
	Branches Branches
	Said     forge.Said
}

// Tell returns the comments on what people did not know when they released a version. One that was never announced gets none.
func (t Told) Tell(news plan.News, commands notes.Commands) (actions []Action) {
	subject := fmt.Sprintf("%s %s", t.Chart, news.Version)
	announced := func(topic forge.Topic) bool { return strings.HasPrefix(string(topic), "published "+subject+" ") }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(t.Said)), announced) {
		return nil
	}
	unknown := slices.DeleteFunc(slices.Clone(news.Breaks), func(e bump.Evidence) bool { return notes.Shows(t.Pull.Body+t.Said.Text(), e) })
	if len(unknown) > 0 {
		topic := forge.Topic(fmt.Sprintf("news %s %s", subject, unknown[0].Identified().ID))
		actions = append(actions, Say{topic, commands.News(t.Chart, news.Version.String(), unknown, "")})
	}
	// Only a proposal shows that there was such a release.
	proposed := t.Branches.Entry(t.Pull, t.Chart).App
	if news.Withdrawn && t.Pull.Ours && proposed.CompareTags(news.App) == 0 {
		actions = append(actions, Say{forge.Topic("withdrawn " + subject), commands.News(t.Chart, news.Version.String(), nil, proposed.String())})
	}
	return actions
}
