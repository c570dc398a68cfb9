package released

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// offers names each file of facts, and how a program's are found.
var offers = map[string]func(*testing.T, program) facts{
	"flags":    flagFacts,
	"json":     jsonFacts,
	"settings": settingFacts,
	"service":  serviceFacts,
	"webhooks": webhooksFacts,
	"action":   actionFacts,
	"chart":    chartFacts,
}

func TestAllThatWasOfferedStillIs(t *testing.T) {
	t.Parallel()
	for name, find := range offers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			now := find(t, today(t))
			for _, release := range releases(t) {
				for line := range strings.Lines(read(t, release, "offers", name+".txt")) {
					if fact := strings.TrimSpace(line); !now[fact] {
						t.Errorf("true of %s, but no longer: %s", filepath.Base(release), fact)
					}
				}
			}
		})
	}
}

// facts is a set of statements. Each is worded so that it stays true when something is added.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// terms are the JSON fields whose value a program would compare, where the others hold prose, times or addresses.
var terms = []string{"by", "check", "evidence", "for", "from", "kind", "level", "needs", "rule", "source", "status", "to"}

// number is a key that differs from run to run, since it holds an id.
var number = regexp.MustCompile(`\d+`)

// addJSON adds the path and the type of each field of a document.
func (f facts) addJSON(t *testing.T, subject, text string) {
	t.Helper()
	var document any
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%s is not JSON: %v\n%s", subject, err, text)
	}
	f.addValue(subject+": $", "", document)
}

func (f facts) addValue(path, key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		f.add("%s is an object", path)
		for key, field := range value {
			f.addValue(path+"."+number.ReplaceAllString(key, "N"), key, field)
		}
	case []any:
		f.add("%s is an array", path)
		for _, item := range value {
			f.addValue(path+"[]", "", item)
		}
	case string:
		if slices.Contains(terms, key) {
			f.add("%s is %q", path, value)
		} else {
			f.add("%s is a string", path)
		}
	case float64:
		f.add("%s is a number", path)
	case bool:
		f.add("%s is %t", path, value)
	}
}
