package edit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/text"
)

func TestMoveKey(t *testing.T) {
	for _, c := range []struct{ name, src, move, want string }{
		{"in its map", "a:\n  b: 1 # one\n  c: 2\n", "a.b a.x", "a:\n  x: 1 # one\n  c: 2\n"},
		{"into itself", "x: 1\n# The image.\nimage: nginx # ours\ny: 2\n", "image image.repository", "x: 1\nimage:\n  # The image.\n  repository: nginx # ours\ny: 2\n"},
		{"to another map", "a:\n    # Why.\n    b: |\n        text\n\n        more\n    c: 2\n\nd:\n    e: 3\n", "a.b d.f.g", "a:\n    c: 2\n\nd:\n    e: 3\n    f:\n        # Why.\n        g: |\n            text\n\n            more\n"},
		{"to an earlier map", "d:\n  e: 3\na:\n  c: 2\n  b: [1]", "a.b d.b", "d:\n  e: 3\n  b: [1]\na:\n  c: 2"},
		{"out of a map that it empties", "# Logs.\nlogs: # all\n  general:\n    level: INFO\nz: 1\n", "logs.general.level log.level", "log:\n  # Logs.\n  # all\n  level: INFO\nz: 1\n"},
		{"upwards from the end", "a:\n  x: 1\n  b:\n    y: 1\n    c:\n    - 1\n", "a.b.c c", "a:\n  x: 1\n  b:\n    y: 1\nc:\n- 1\n"},
		{"into an empty map", "b: {} # none\na: 1\n", "a b.a", "b: # none\n  a: 1\n"},
		{"past an editor's line", "# yaml-language-server: $schema=s.json\na: 1\nb:\n  c: 2\n", "a b.a", "# yaml-language-server: $schema=s.json\nb:\n  c: 2\n  a: 1\n"},
		{"out of flow style", "a: {b: 1, c: 2}\n", "a.b d", "a: {c: 2}\nd: 1\n"},
		{"into flow style", "a: 1\nb: {c: 2}\n", "a b.x.z", "b: {c: 2, x: {z: 1}}\n"},
		{"JSON", `{"a": {"b": 1, "c": 2}, "d": 3}`, "a.c e.f", `{"a": {"b": 1}, "d": 3, "e": {"f": 2}}`},
		{"with its anchor", "a: &x 1\nb: *x\n", "a c.a", "c:\n  a: &x 1\nb: *x\n"},
		{"CRLF and a mark", text.Mark + "a: 1\r\nb:\r\n  c: 2\r\n", "a b.a", text.Mark + "b:\r\n  c: 2\r\n  a: 1\r\n"},
		{"to a key that is taken", "a: secret\nb: 2\n", "a b", "error: line 1: the file sets b already"},
		{"below a single value", "a: secret\nb: 2\n", "a b.c", "error: the file sets b.c already"},
		{"out of an alias", "x: &x {b: secret}\na: *x\n", "a.b c", "error: comes from an anchor"},
		{"out of an anchor", "x: &x\n  b: secret\n  c: 1\na: *x\n", "x.b d", "error: without changing something else"},
		{"an anchor past its alias", "a: &x secret\nb:\n  c: *x\n", "a b.a", "error: without changing something else"},
		{"a repeated key", "a: 1\na: secret\n", "a b", "error: without changing something else"},
	} {
		from, to, _ := strings.Cut(c.move, " ")
		got, err := MoveKey([]byte(c.src), strings.Split(from, "."), strings.Split(to, "."))
		if want, fails := strings.CutPrefix(c.want, "error: "); fails != (err != nil) || fails && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) || !fails && string(got) != want {
			t.Errorf("%s: got %v\n%s\nwant\n%s", c.name, err, got, c.want)
		}
	}
}

// randomValues writes a map in block style, in which every comment and every value has a number of its own.
func randomValues(r *rand.Rand, out *strings.Builder, at []string, step int, keys *[][]string) {
	margin := strings.Repeat(" ", step*len(at))
	for _, i := range r.Perm(5)[:1+r.IntN(3)] {
		key := string(rune('a' + i))
		*keys = append(*keys, append(slices.Clip(at), key))
		n := len(*keys)
		out.WriteString([]string{"", "\n", fmt.Sprintf("%s# above%d\n", margin, n)}[r.IntN(3)])
		beside := []string{"", fmt.Sprintf(" # beside%d", n)}[r.IntN(2)]
		switch kind := r.IntN(6); {
		case kind < 3 && len(at) < 3:
			fmt.Fprintf(out, "%s%s:%s\n", margin, key, beside)
			randomValues(r, out, append(slices.Clip(at), key), step, keys)
		case kind == 3:
			fmt.Fprintf(out, "%[1]s%[2]s:%[3]s\n%[1]s- value%[4]d\n%[1]s  # below%[4]d\n", margin, key, beside, n)
		case kind == 4:
			fmt.Fprintf(out, "%[1]s%[2]s: |%[3]s\n%[1]s  value%[4]d\n\n%[1]s    # text\n", margin, key, beside, n)
		default:
			fmt.Fprintf(out, "%s%s: 'value%d'%s\n", margin, key, n, beside)
		}
	}
}

func TestMoveKeyLosesNoKeyOrComment(t *testing.T) {
	numbered := func(data []byte) []string {
		return slices.Sorted(slices.Values(regexp.MustCompile(`(# \w+|value)\d+`).FindAllString(string(data), -1)))
	}
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		var out strings.Builder
		var keys [][]string
		randomValues(r, &out, nil, 2+2*r.IntN(2), &keys)
		src := []byte(strings.ReplaceAll(out.String(), "\n", []string{"\n", "\r\n"}[r.IntN(2)]))
		from, near := keys[r.IntN(len(keys))], keys[r.IntN(len(keys))]
		to := slices.Concat(near[:len(near)-1], []string{"x", "y"}[r.IntN(2):])
		if len(to) > len(from) && slices.Equal(to[:len(from)], from) {
			to = append(slices.Clip(from), "x")
		}
		got, err := MoveKey(src, from, to)
		if err != nil || !slices.Equal(numbered(got), numbered(src)) || strings.Count(string(got), "\r\n") != strings.Count(string(got), "\n")*min(strings.Count(string(src), "\r"), 1) {
			t.Fatalf("seed %d: %s to %s: %v\n%s\ngives\n%s", seed, from, to, err, src, got)
		}
	}
}
