package workflow

import (
	"testing"
	"testing/fstest"
)

func TestWhichWorkflowsTestAChange(t *testing.T) {
	change := Change{Head: "chartwright/web", Base: "main", Paths: []string{"charts/web/Chart.yaml", "README.md"}}
	for on, want := range map[string]bool{
		"pull_request":                   true,
		"[release, push]":                true,
		"{pull_request: null}":           true,
		"{schedule: [cron: 0 0 * * *]}":  false,
		"pull_request_target":            false,
		"{push: {branches: main}}":       false,
		"{push: {branches: ['*']}}":      false,
		"{push: {branches: ['**']}}":     true,
		"{push: {tags: ['v*']}}":         false,
		"{push: {branches-ignore: [x]}}": true,

		"{push: {branches: ['**', '!chartwright/**']}}":        false,
		"{pull_request: {branches: ['ma[a-z]+']}}":             true,
		"{pull_request: {branches: ['release-*']}}":            false,
		"{pull_request: {types: [labeled]}}":                   false,
		"{pull_request: {types: [opened, synchronize]}}":       true,
		"{pull_request: {paths: ['charts/*']}}":                false,
		"{pull_request: {paths: ['**/README.md']}}":            true,
		"{pull_request: {paths: ['**.ya?ml']}}":                true,
		"{pull_request: {paths: [charts/**, '!**.yaml']}}":     false,
		"{pull_request: {paths-ignore: ['*.md']}}":             true,
		"{pull_request: {paths-ignore: ['*.md', '**/web/*']}}": false,
	} {
		if w, err := Parse("ci.yaml", []byte("on: "+on)); err != nil || w.Tests(change) != want {
			t.Errorf("on: %s gives %t and %v, want %t", on, w.Tests(change), err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	workflows, err := Read(fstest.MapFS{
		Dir + "/a.yml":     {Data: []byte("\ufeff# Tests\r\nname: 'CI'\r\n\"on\":\r\n    pull_request:\r\n")},
		Dir + "/b.yaml":    {Data: []byte("on: push\n")},
		Dir + "/c.yaml":    {Data: []byte("on: [push\n")},
		Dir + "/README.md": {Data: []byte("on: push\n")},
	})
	if err != nil || len(workflows) != 2 || workflows[0].Name != "CI" || !workflows[0].Tests(Change{Paths: []string{"a"}}) || workflows[1].Name != Dir+"/b.yaml" {
		t.Errorf("got %+v, %v", workflows, err)
	}
}
