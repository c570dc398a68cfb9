package render

import (
	"encoding/json"
	"strings"
	"sync"
	"text/template"

	"github.com/BurntSushi/toml"
	"github.com/Masterminds/sprig/v3"
	yaml3 "go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

// refused is the error of fail and required.
type refused string

func (r refused) Error() string { return string(r) }

// functions returns those of Helm's functions that keep no state. Helm does not export its own.
func functions() template.FuncMap {
	all := sprig.TxtFuncMap()
	delete(all, "env")
	delete(all, "expandenv")
	fromYAML := func(data []byte, into any) error { return yaml.Unmarshal(data, into) }
	all["fromYaml"], all["fromYamlArray"] = mapFrom(fromYAML), listFrom(fromYAML)
	all["fromJson"], all["fromJsonArray"] = mapFrom(json.Unmarshal), listFrom(json.Unmarshal)
	all["fromToml"], all["toToml"] = mapFrom(toml.Unmarshal), toTOML
	all["toYaml"], all["toYamlPretty"] = rememberingToYAML(), toPrettyYAML
	all["getHostByName"] = func(string) string { return "" }
	all["lookup"] = func(_, _, _, _ string) compat.Values { return compat.Values{} }
	all["fail"] = func(message string) (string, error) { return "", refused(message) }
	all["required"] = func(message string, value any) (any, error) {
		if text, isText := value.(string); value == nil || isText && text == "" {
			return nil, refused(message)
		}
		return value, nil
	}
	all["semverCompare"] = remembering(all["semverCompare"].(func(string, string) (bool, error)))
	slowCopy := all["mustDeepCopy"].(func(any) (any, error))
	all["deepCopy"] = func(value any) (any, error) {
		if value == nil {
			return slowCopy(value) // which fails, as it does in Helm
		}
		return deepCopy(value), nil
	}
	all["mustDeepCopy"] = all["deepCopy"]
	return all
}

func remembering(compare func(constraint, version string) (bool, error)) func(string, string) (bool, error) {
	var known sync.Map
	return func(constraint, version string) (bool, error) {
		if result, ok := known.Load([2]string{constraint, version}); ok {
			return result.(bool), nil
		}
		result, err := compare(constraint, version)
		if err == nil {
			known.Store([2]string{constraint, version}, result)
		}
		return result, err
	}
}

func mapFrom(decode func([]byte, any) error) func(string) compat.Values {
	return func(text string) compat.Values {
		result := compat.Values{}
		if err := decode([]byte(text), &result); err != nil {
			return compat.Values{"Error": err.Error()}
		}
		return result
	}
}

func listFrom(decode func([]byte, any) error) func(string) []any {
	return func(text string) []any {
		result := []any{}
		if err := decode([]byte(text), &result); err != nil {
			return []any{err.Error()}
		}
		return result
	}
}

// rememberingToYAML converts each small value once, since most are the same in every render.
func rememberingToYAML() func(any) string {
	const small = 16 << 10
	var known sync.Map
	return func(value any) string {
		data, err := json.Marshal(value)
		if err != nil {
			return ""
		}
		if text, ok := known.Load(string(data)); ok {
			return text.(string)
		}
		converted, _ := yaml.JSONToYAML(data)
		text := strings.TrimSuffix(string(converted), "\n")
		if len(data) < small {
			known.Store(string(data), text)
		}
		return text
	}
}

func toPrettyYAML(value any) string {
	var text strings.Builder
	encoder := yaml3.NewEncoder(&text)
	if encoder.SetIndent(2); encoder.Encode(value) != nil {
		return ""
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func toTOML(value any) string {
	data, err := toml.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// deepCopy copies all that a template can change, and shares the rest.
func deepCopy(value any) any {
	switch value := value.(type) {
	case compat.Values:
		return copyOf(value)
	case chartutil.Values:
		return chartutil.Values(copyOf(value))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = deepCopy(item)
		}
		return items
	default:
		return value
	}
}

func copyOf(values compat.Values) compat.Values {
	copied := make(compat.Values, len(values))
	for key, value := range values {
		copied[key] = deepCopy(value)
	}
	return copied
}
