package edit

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

func jsonLayer(p Path) layer {
	return func(text string) ([]value, error) {
		v, err := findJSON(text, p)
		v.holds = func(edited, want string) bool {
			got, err := findJSON(edited, p)
			return err == nil && got.text == want && edited[got.from] == '"' && edited[got.to:] == text[v.to:]
		}
		v.respell = func(want string) (splice, error) {
			if isDigit(text[v.from]) && staysNumber(want) {
				return splice{v.from, v.to, want}, nil
			}
			return splice{v.from, v.to, doubleQuote(want)}, nil
		}
		return []value{v}, err
	}
}

func checkJSON(text string) error {
	if invalid, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return fault.Fixable("line %d: not valid JSON: %v; correct it, or find the value with a pattern", lineOf(text, max(0, int(invalid.Offset)-1)), invalid)
	}
	return nil
}

func findJSON(text string, p Path) (value, error) {
	if err := checkJSON(text); err != nil {
		return value{}, err
	}
	v := value{to: len(text)}
	for _, s := range p.steps {
		from, to, ok := jsonChild(text[v.from:v.to], s)
		if !ok {
			return value{}, fault.Fixable("%s: %w", p, ErrNotFound)
		}
		v.start, v.from, v.to = v.from+from, v.from+from, v.from+to
	}
	switch written := text[v.from:v.to]; written[0] {
	case '{', '[':
		return value{}, fault.Fixable("line %d: %s is an object or a list; name a single value inside it", lineOf(text, v.from), p)
	case '"', 'n':
		err := json.Unmarshal([]byte(written), &v.text)
		return v, err
	default:
		v.text = written
		return v, nil
	}
}

// jsonChild returns the bytes of a member or an item of valid JSON. Of repeated keys the last counts.
func jsonChild(text string, s step) (from, to int, ok bool) {
	decoder, open := json.NewDecoder(strings.NewReader(text)), json.Delim('{')
	if s.isIndex {
		open = '['
	}
	if first, _ := decoder.Token(); first != open {
		return 0, 0, false
	}
	for i := 0; decoder.More(); i++ {
		wanted := i == s.index
		if !s.isIndex {
			key, _ := decoder.Token()
			wanted = key == s.key
		}
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			return 0, 0, false
		}
		if wanted {
			end := int(decoder.InputOffset())
			from, to, ok = end-len(raw), end, true
		}
	}
	return from, to, ok
}
