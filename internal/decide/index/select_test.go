package index

import (
	"strings"
	"testing"
)

func TestAddAfterSelectIsAdd(t *testing.T) {
	src := head + "  a:\n" + item("a", "2.0.0") + item("a", "1.0.0+1") + "  b:\n" + item("b", "2.0.0") + item("b", "1.0.0") + oldStamp
	listing, err := Select(strings.NewReader(src), []string{"a"}, []string{"1.0.0+2"})
	if err != nil {
		t.Fatal(err)
	}
	if kept := listing.Versions("a"); len(kept) != 1 || kept[0].Version != "1.0.0+1" || len(listing.Versions("b")) > 0 {
		t.Errorf("it kept %v", listing.versions)
	}
	// A chart that was selected, one that was not, and a new one.
	for _, e := range []Entry{entry("a", "1.5.0"), entry("b", "1.5.0"), entry("c", "1.5.0")} {
		var got strings.Builder
		want, _ := added(src, e)
		if err := listing.Add(&got, strings.NewReader(src), []Entry{e}, now()); err != nil || got.String() != want {
			t.Errorf("%v\n%s\nwant:\n%s", err, &got, want)
		}
	}
}
