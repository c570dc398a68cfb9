package githubsim

import (
	"slices"
	"strings"
)

// Unreached names the routes that answered none of the requests.
func Unreached(requests []Request) []string {
	table := routes()
	reached := map[int]bool{}
	for _, req := range requests {
		path, isUpload := strings.CutPrefix(req.Path, uploadsPrefix)
		key := repoPath.ReplaceAllString(strings.TrimPrefix(path, apiPrefix), "R$3")
		if isUpload {
			key = "uploads:" + key
		}
		reached[slices.IndexFunc(table, func(rt route) bool { return rt.method == req.Method && rt.path.MatchString(key) })] = true
	}
	var missed []string
	for i, rt := range table {
		if !reached[i] {
			missed = append(missed, rt.method+" "+rt.path.String())
		}
	}
	return missed
}
