package catalogue

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"regexp"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// stamp begins a written list, and says what it was made from and by whom. It is a stored format.
type stamp struct {
	Catalogue
	index string
}

var stampLine = regexp.MustCompile(beginMark + `\s*<!-- chartwright:from (\S+) -->`)

func newStamp(c Catalogue, index io.ReadSeeker) (stamp, error) {
	sum := sha256.New()
	_, err := index.Seek(0, io.SeekStart)
	if err == nil {
		_, err = io.Copy(sum, index)
	}
	return stamp{c, fmt.Sprintf("%.8x", sum.Sum(nil))}, err
}

func readStamp(text []byte) (s stamp, found bool) {
	match := stampLine.FindSubmatch(text)
	if match == nil {
		return s, false
	}
	values, err := url.ParseQuery(string(match[1]))
	s.index, s.Sender = values.Get("index"), values.Get("by")
	s.Address = destination.Address{Alias: config.Alias(values.Get("alias")), Token: values.Has("token")}
	var address config.WebURL
	if address.UnmarshalText([]byte(values.Get("url"))) == nil {
		s.Address.URL = string(address)
	}
	return s, err == nil
}

func (s stamp) String() string {
	values := url.Values{"index": {s.index}, "by": {s.Sender}, "alias": {s.Address.Alias}, "url": {s.Address.URL}}
	if s.Address.Token {
		values.Set("token", "true")
	}
	return "<!-- chartwright:from " + values.Encode() + " -->\n"
}

// yieldsTo reports whether a list that is up to date stays as it is. Two publishers who give it different addresses would otherwise never stop.
func (s stamp) yieldsTo(last stamp) bool {
	return s.index == last.index && (s.Sender != last.Sender && last.Address.URL != "" || s.Address.URL == "")
}
