package text

import (
	"bytes"
	"testing"
)

func TestAFileIsWrittenBackAsItWasSaved(t *testing.T) {
	for src, want := range map[string]string{
		"":                              "",
		"a":                             "a",
		"caf\xe9\r\n":                   "caf\xe9\r\n",
		"a\x00b\x00":                    "a\x00b\x00",
		"\ufeff":                        "",
		"\ufeffé\xff":                   "é\xff",
		"\xff\xfe":                      "",
		"\xff\xfea\x00\xe9\x00":         "aé",
		"\xfe\xff\x00a\xd8\x3d\xde\x00": "a😀",
	} {
		if got := Decode([]byte(src)); string(got) != want {
			t.Errorf("%q decodes to %q, want %q", src, got, want)
		}
		encoding := EncodingOf([]byte(src[:min(len(src), len(Mark))]))
		if got, err := encoding.Encode([]byte(want)); err != nil || string(got) != src {
			t.Errorf("%q is encoded as %q, %v", src, got, err)
		}
		var streamed bytes.Buffer
		w, err := encoding.NewWriter(&streamed)
		for i := 0; err == nil && i < len(want); i++ {
			_, err = w.Write([]byte{want[i]})
		}
		if err != nil || w.Close() != nil || streamed.String() != src {
			t.Errorf("%q is streamed as %q, %v", src, &streamed, err)
		}
	}
}

func TestTrimMarkTranscodesNothing(t *testing.T) {
	for src, want := range map[string]string{"\ufeff a\xff": " a\xff", "\xff\xfea\x00": "\xff\xfea\x00", "a\ufeff": "a\ufeff"} {
		if got := TrimMark([]byte(src)); string(got) != want {
			t.Errorf("%q gives %q, want %q", src, got, want)
		}
	}
}

func TestRewriteChangesOnlyItsOwnBytes(t *testing.T) {
	for name, c := range map[string]struct{ src, edited, want string }{
		"empty":                  {"", "a", "a"},
		"Latin-1":                {"\xe9 1 \xa9", "\xe9 22 \xa9", "\xe9 22 \xa9"},
		"UTF-8 with a mark":      {"\ufeffa", "ba", "\ufeffba"},
		"repeated text":          {"\xff\xfea\x00a\x00", "a", "\xff\xfea\x00"},
		"the same first byte":    {"\xff\xfe\xe9\x00", "è", "\xff\xfe\xe8\x00"},
		"the same last byte":     {"\xfe\xff\x00\xe9", "©", "\xfe\xff\x00\xa9"},
		"lone surrogates":        {"\xff\xfe\x00\xd8a\x00\x00\xdc", "\ufffdbc\ufffd", "\xff\xfe\x00\xd8b\x00c\x00\x00\xdc"},
		"half a final character": {"\xff\xfea\x00\n", "a\ufffdb", "\xff\xfea\x00b\x00\n"},
	} {
		if got := Rewrite([]byte(c.src), []byte(c.edited)); string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
