package links

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func sampleTree() fstest.MapFS {
	tree := fstest.MapFS{"a/b/file": {}, "a/other": {}, "top": {}}
	for name, destination := range map[string]string{
		"short": "a/b", "a/b/up": "../../top", "twice": "short/up", "slash": "a/b/",
		"broken": "nothing", "a/out": "../../top", "rooted": "/top", "odd": "\xff", "self": "self", "hop0": "top",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(destination), Mode: fs.ModeSymlink}
	}
	for i := range maxLinks {
		tree[fmt.Sprint("hop", i+1)] = &fstest.MapFile{Data: fmt.Append(nil, "hop", i), Mode: fs.ModeSymlink}
	}
	return tree
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ base, name, want, links string }{
		{".", "a/b/file", "a/b/file", ""},
		{".", ".", ".", ""},
		{"a/b", "../other", "a/other", ""},
		{".", "short/file", "a/b/file", "short"},
		{".", "slash//./file", "a/b/file", "slash"},
		{".", "twice", "top", "twice short a/b/up"},
		// The parent is that of the link's destination, as it is on a disk.
		{".", "short/../other", "a/other", "short"},
	} {
		got, err := Resolve(fileSystem{sampleTree()}, c.base, c.name)
		if err != nil || got.Path != c.want || got.Entry.Name() != path.Base(c.want) || !slices.Equal(got.Links, strings.Fields(c.links)) {
			t.Errorf("%s from %s: got %+v, %v; want %s through %q", c.name, c.base, got, err, c.want, c.links)
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, want := range map[string]Refusal{
		"../top":   {Outside, ".."},
		"a/out":    {Outside, ".."},
		"rooted/x": {Absolute, "rooted"},
		"odd":      {Unusable, "\xff"},
		"self":     {Circle, "self"},
		"hop40":    {Circle, "hop0"},
	} {
		_, err := Follow(sampleTree(), name)
		if got, ok := errors.AsType[*Refusal](err); !ok || *got != want {
			t.Errorf("%s: got %v, want %v", name, err, &want)
		}
	}
}

func TestTheLongestChainIsFollowed(t *testing.T) {
	if got, err := Follow(sampleTree(), "hop39"); err != nil || got.Path != "top" || len(got.Links) != maxLinks {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheTreesOwnErrorIsKept(t *testing.T) {
	for _, name := range []string{"nothing", "broken", "short/nothing"} {
		if _, err := Follow(sampleTree(), name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
