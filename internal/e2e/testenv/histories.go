package testenv

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// History is one line of releases among a public repository's tags.
type History struct {
	File, Prefix, Range string
	// Highest is the highest stable release of the line, without its prefix or a "v".
	Highest string
}

// Histories has at least one line of each file in the corpus.
var Histories = []History{
	{"terraform-operator", "", "", "0.17.1"},
	{"actions-runner-controller", "", "", "0.27.6"},
	{"actions-runner-controller", "gha-runner-scale-set-", "", "0.14.2"},
	{"argon2-cffi", "", "", "21.3.0"},
	{"fluent-helm-charts", "fluent-bit-", "", "0.58.1"},
	{"fluent-helm-charts", "fluent-bit-collector-", "", "1.1.1"},
	{"galleybytes-helm-charts", "terraform-operator-", "", "0.7.3"},
	{"ingress-nginx", "controller-", "", "1.15.1"},
	{"ingress-nginx", "controller-", "1.11.x", "1.11.8"},
	{"kedacore-charts", "", "", "2.20.2"},
	{"podinfo", "", "", "6.14.1"},
}

func (h History) String() string { return strings.TrimSpace(h.File + " " + h.Prefix + " " + h.Range) }

// Tags returns all the repository's tags: in the order of their dates for seed 0, and else shuffled, with a third of them repeated.
func (h History) Tags(tb testing.TB, seed uint64) []string {
	tb.Helper()
	data, err := os.ReadFile(Reference(tb, "corpus", "histories", h.File+".tsv"))
	if err != nil {
		tb.Fatal(err)
	}
	var tags []string
	for _, line := range slices.Collect(strings.Lines(string(data)))[1:] {
		tags = append(tags, strings.Fields(line)[0])
	}
	if seed == 0 {
		return tags
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for range len(tags) / 3 {
		tags = append(tags, tags[random.IntN(len(tags))])
	}
	random.Shuffle(len(tags), func(i, j int) { tags[i], tags[j] = tags[j], tags[i] })
	return tags
}
