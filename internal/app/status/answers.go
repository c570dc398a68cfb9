package status

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

const pageSize = 100

// Paging places one page in a list.
type Paging struct {
	Total int `json:"total"`
	Page  int `json:"page"`
	Pages int `json:"pages"`
	query url.Values
}

func readPaging(r *http.Request) (Paging, error) {
	query := r.URL.Query()
	number, err := strconv.ParseUint(cmp.Or(query.Get("page"), "1"), 10, 20)
	if number == 0 || err != nil {
		return Paging{}, refusal{http.StatusBadRequest, "page must be a number from 1 to a million."}
	}
	query.Del("retried")
	return Paging{Page: int(number), query: query}, nil
}

func (p Paging) window() store.Window {
	return store.Window{Offset: (p.Page - 1) * pageSize, Limit: pageSize}
}

func (p *Paging) count(total int) { p.Total, p.Pages = total, max(1, (total+pageSize-1)/pageSize) }

// Step returns the link to a page nearby, or "" if there is none.
func (p Paging) Step(by int) string {
	number := min(p.Page, p.Pages+1) + by
	if number < 1 || number > p.Pages {
		return ""
	}
	query := maps.Clone(p.query)
	query.Set("page", strconv.Itoa(number))
	return "?" + query.Encode()
}

type chartList struct {
	Charts []progress.Chart `json:"charts"`
	Paging
	// Failed counts the failed jobs.
	Failed int `json:"failed"`
	// Chartless holds, on the first page, the failures of repositories that have no chart on record.
	Chartless []progress.Failure `json:"chartless,omitempty"`
	Outages   progress.Outages   `json:"outages"`
	Filter    store.ChartFilter  `json:"-"`
}

// shared is a problem that several charts of a page have.
type shared struct {
	progress.Waiting
	Number, Charts int
}

// Shared returns those problems, so that the page can show each once.
func (l chartList) Shared() (all []shared) {
	counts := map[progress.Waiting]int{}
	for _, c := range l.Charts {
		counts[c.Waiting]++
	}
	for _, c := range l.Charts {
		if c.Waiting.For == progress.Fix && counts[c.Waiting] > 1 {
			all = append(all, shared{c.Waiting, len(all) + 1, counts[c.Waiting]})
			delete(counts, c.Waiting)
		}
	}
	return all
}

// row is a chart with the number of its shared problem, or 0.
type row struct {
	progress.Chart
	Shared int
}

// Rows returns the charts as the page lists them.
func (l chartList) Rows() (rows []row) {
	all := l.Shared()
	for _, c := range l.Charts {
		rows = append(rows, row{c, 1 + slices.IndexFunc(all, func(s shared) bool { return s.Waiting == c.Waiting })})
	}
	return rows
}

func (p Pages) charts(r *http.Request) (list chartList, err error) {
	if list.Paging, err = readPaging(r); err != nil {
		return list, err
	}
	list.Filter = store.ChartFilter{Text: strings.TrimSpace(list.query.Get("q")), Waits: progress.Wait(list.query.Get("waiting"))}
	if waits := list.Filter.Waits; waits != "" && !slices.Contains(progress.Waits(), waits) {
		return list, refusal{http.StatusBadRequest, fmt.Sprintf("waiting must be one of %v.", progress.Waits())}
	}
	order := list.query.Get("order")
	if list.Filter.ByLag = order == "lag"; !slices.Contains([]string{"", "name", "lag"}, order) {
		return list, refusal{http.StatusBadRequest, "order must be name or lag."}
	}
	charts, total, err := p.Store.Charts(r.Context(), list.Filter, list.window())
	if err != nil {
		return list, err
	}
	list.Charts = append([]progress.Chart{}, charts...)
	list.count(total)
	if list.Page == 1 {
		if list.Chartless, err = p.Store.Chartless(r.Context(), list.Filter, pageSize); err != nil {
			return list, err
		}
	}
	if list.Outages, err = p.Store.Outages(r.Context()); err != nil {
		return list, err
	}
	list.Failed, err = p.Store.CountFailures(r.Context())
	return list, err
}

type history = progress.History

func (p Pages) chart(r *http.Request) (history, error) {
	query := r.URL.Query()
	h, found, err := p.Store.Chart(r.Context(), config.RepoName(query.Get("repository")), progress.Key{Branch: query.Get("branch"), Name: query.Get("chart")})
	if !found && err == nil {
		err = refusal{http.StatusNotFound, "No such chart is known. Give repository and chart, and branch only for a maintenance line."}
	}
	return h, err
}

type failureList struct {
	Failures []progress.Failure `json:"failures"`
	Paging
	Outages progress.Outages `json:"outages"`
	Retried bool             `json:"-"`
}

func (p Pages) failures(r *http.Request) (list failureList, err error) {
	if list.Paging, err = readPaging(r); err != nil {
		return list, err
	}
	total, err := p.Store.CountFailures(r.Context())
	if err != nil {
		return list, err
	}
	list.count(total)
	if list.Outages, err = p.Store.Outages(r.Context()); err != nil {
		return list, err
	}
	failures, err := p.Store.Failures(r.Context(), list.window())
	list.Failures, list.Retried = append([]progress.Failure{}, failures...), r.URL.Query().Has("retried")
	return list, err
}

type retried struct {
	Repository config.RepoName `json:"repository"`
}

func (p Pages) retry(r *http.Request) (retried, error) {
	name := config.RepoName(progress.Text(r.FormValue("repository")))
	known, err := p.Store.Shows(r.Context(), name)
	switch {
	case err != nil:
	case known:
		err = p.Retry(r.Context(), name)
	case isAPI(r): // a button may be pressed just after its failure has gone
		err = refusal{http.StatusNotFound, "Give repository as OWNER/NAME. It must have a chart or a failed job."}
	}
	return retried{name}, err
}
