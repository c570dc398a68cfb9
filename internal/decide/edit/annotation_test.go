package edit

import "testing"

func TestPutYAML(t *testing.T) {
	for src, want := range map[string]string{
		"name: a\n":                             "name: a\nnotes:\n  k/l: |\n    - one\n    - two\n",
		"name: a\r\n# end\r\n":                  "name: a\r\nnotes:\r\n  k/l: |\r\n    - one\r\n    - two\r\n# end\r\n",
		"notes: {} # none\nname: a\n":           "notes: # none\n  k/l: |\n    - one\n    - two\nname: a\n",
		"notes:\nname: a\n":                     "notes:\n  k/l: |\n    - one\n    - two\nname: a\n",
		"notes:\n    x: y # z\nname: a\n":       "notes:\n    x: y # z\n    k/l: |\n      - one\n      - two\nname: a\n",
		"notes:\n  k/l: |\n    - old\n  x: y\n": "notes:\n  k/l: |\n    - one\n    - two\n  x: y\n",
		"notes: {x: y}\n":                       "notes: {x: y, k/l: \"- one\\n- two\\n\"}\n",
		`{"name": "a"}`:                         `{"name": "a", "notes": {"k/l": "- one\n- two\n"}}`,
		"name: a":                               "name: a\nnotes:\n  k/l: |\n    - one\n    - two\n",
	} {
		if got, err := PutYAML([]byte(src), "notes", "k/l", "- one\n- two\n"); string(got) != want {
			t.Errorf("%q gives %q, %v; want %q", src, got, err, want)
		}
	}
	if got, err := PutYAML([]byte("notes: text\n"), "notes", "k", "v"); err == nil {
		t.Errorf("a value was replaced: %q", got)
	}
}
