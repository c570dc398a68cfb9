package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// object is a JSON object that keeps the order and the text of its members.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

// decodeObject reads valid JSON. Null and no input give an empty object.
func decodeObject(data json.RawMessage) (object, error) {
	if len(data) == 0 || string(data) == "null" {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, errors.New("is not a map")
	}
	var o object
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		m := member{key: fmt.Sprint(token)}
		if seen[m.key] {
			return nil, fmt.Errorf("has the key %q twice", m.key)
		}
		seen[m.key] = true
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		o = append(o, m)
	}
	return o, nil
}

// field finds a key as Helm finds a struct's field: whatever its case, and the last if there are several.
func (o object) field(name string) int {
	for i, m := range slices.Backward(o) {
		if strings.EqualFold(m.key, name) {
			return i
		}
	}
	return -1
}

func (o object) get(name string) json.RawMessage {
	if i := o.field(name); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) with(name string, value json.RawMessage) object {
	i := o.field(name)
	if i < 0 {
		return append(o, member{name, value})
	}
	o[i].value = value
	return o
}

func (o object) encode() json.RawMessage {
	members := make([]json.RawMessage, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encodeString(m.key), []byte(":"), m.value)
	}
	return join('{', members, '}')
}

func join(opening byte, parts []json.RawMessage, closing byte) json.RawMessage {
	out := []byte{opening}
	for i, part := range parts {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, part...)
	}
	return append(out, closing)
}

func encodeString(s string) json.RawMessage {
	data, _ := json.Marshal(s) // cannot fail for a string
	return data
}

// looseString takes a number or a boolean for its text.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if strings.IndexByte(`"[{n`, data[0]) >= 0 {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = looseString(data)
	return nil
}
