package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwright/chartwright/internal/githubsim"
)

const unreadable = "<<<<<<< ours\nentries: {\n=======\n"

func friendRelease(w *world, _ *rand.Rand) {
	w.did(friendReleased, w.neighbourRelease("acme/friend", "friend"))
}

// rogueRelease comes from a repository that is not accepted at all, or not for this chart.
func rogueRelease(w *world, r *rand.Rand) {
	from := pick(r, "acme/rogue", "acme/rogue", "acme/friend")
	w.did(rogueReleased, w.neighbourRelease(from, pick(r, "app", "rogue")), "from", from)
}

func (w *world) neighbourRelease(from, chartName string) version {
	i := slices.IndexFunc(w.publishers, func(r *githubsim.Repo) bool { return r.FullName() == from })
	if i < 0 {
		i, w.publishers = len(w.publishers), append(w.publishers, w.newRepo(from))
	}
	v := version{chartName, fmt.Sprint("9.0.", w.next())}
	w.commit(w.publishers[i], maintainer, "main", files{
		configFile: "charts: [charts/*]\n" + publishing, "charts/" + v.chart + "/Chart.yaml": chartYAML(v.chart, v.number),
	})
	return v
}

// publishForeign adds a chart to the site as Helm's own commands would, which rewrites the whole index.
func (w *world) publishForeign(c *chart.Chart) {
	file := must(chartutil.Save(c, w.dir))
	data, index := must(os.ReadFile(file)), must(w.indexAt(site))
	check(index.MustAdd(c.Metadata, filepath.Base(file), "", digest(data)))
	w.foreign[version{c.Name(), c.Metadata.Version}] = true
	w.writeIndex(index, files{filepath.Base(file): string(data)})
}

func (w *world) writeIndex(index *repo.IndexFile, with files) {
	file := filepath.Join(w.dir, indexFile)
	index.SortEntries()
	check(index.WriteFile(file, 0o600))
	with[indexFile] = string(must(os.ReadFile(file)))
	w.commit(w.charts, maintainer, site, with)
}

func writeForeign(w *world, _ *rand.Rand) {
	if w.intact != "" {
		return
	}
	number := fmt.Sprint("0.0.", len(w.foreign))
	w.publishForeign(&chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: "other", Version: number}})
	w.did(foreignWrite, "other", number)
}

// raceThePush writes between the App's fetch and its push, or after the push has read the branch.
func raceThePush(w *world, r *rand.Rand) {
	method, path, skip := http.MethodPost, `/acme/charts\.git/git-receive-pack$`, 0
	if r.IntN(3) > 0 {
		method, path, skip = http.MethodGet, `/acme/charts\.git/info/refs$`, pick(r, 1, 1, 1, 3)
	}
	var race func()
	race = func() {
		if skip--; skip >= 0 {
			w.before(method, path, race)
		} else if w.intact == "" {
			w.did(pushRaced)
			writeForeign(w, r)
		}
	}
	w.before(method, path, race)
}

// dropEntry is a writer whose copy of the index was out of date.
func dropEntry(w *world, r *rand.Rand) {
	if w.intact != "" {
		return
	}
	index := must(w.indexAt(site))
	ours := slices.DeleteFunc(entriesOf(index), func(e *repo.ChartVersion) bool { return w.foreign[versionOf(e)] })
	if len(ours) == 0 {
		return
	}
	lost := pick(r, ours...)
	index.Entries[lost.Name] = slices.DeleteFunc(index.Entries[lost.Name], func(e *repo.ChartVersion) bool { return e == lost })
	w.writeIndex(index, files{})
	w.did(entryDropped, versionOf(lost))
}

func breakIndex(w *world, _ *rand.Rand) {
	if data, err := w.charts.ReadFile(site, indexFile); err == nil && w.intact == "" {
		w.intact = string(data)
		w.commit(w.charts, maintainer, site, files{indexFile: unreadable + w.intact})
		w.did(indexBroken)
	}
}

func mendIndex(w *world, _ *rand.Rand) {
	if w.intact != "" {
		w.commit(w.charts, maintainer, site, files{indexFile: w.intact})
		w.intact = ""
		w.tell("the index is mended")
	}
}

func slowPages(w *world, r *rand.Rand) {
	w.charts.SetPagesMode(pick(r, githubsim.PagesHang, githubsim.PagesOnRequest))
	w.tell("Pages builds become slow")
}
