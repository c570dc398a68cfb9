package edit

import "go.yaml.in/yaml/v3"

func yamlLayer(p Path) layer {
	return func(text string) ([]value, error) {
		f := parse([]byte(text))
		at, err := f.findScalar(p)
		if err != nil {
			return nil, err
		}
		n := at.node
		v := value{start: f.offset(n), from: f.start(n), to: f.end(n)}
		if dealias(n).ShortTag() != "!!null" {
			v.text = dealias(n).Value
		}
		if isBlockScalar(n) {
			v.from = min(f.lineEnd(v.from), v.to)
		}
		own := at.shared == nil && !at.inherited && n.Kind == yaml.ScalarNode
		v.holds = func(edited, want string) bool {
			return own && f.differsOnlyAt(parse([]byte(edited)), p, want, false)
		}
		v.respell = func(want string) (splice, error) {
			if own && n.Style == 0 && (n.Tag == "!!int" || n.Tag == "!!float") && staysNumber(want) {
				return splice{v.from, v.to, want}, nil
			}
			edited, err := SetYAML([]byte(text), p, want)
			return splice{0, len(text), string(edited)}, err
		}
		return []value{v}, nil
	}
}
