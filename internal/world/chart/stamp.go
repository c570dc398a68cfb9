package chart

import (
	"cmp"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Stamp overrides versions in the archive only. An empty field changes nothing.
type Stamp struct{ Version, AppVersion string }

// apply returns the chart's Chart.yaml with the stamp in it.
func (st Stamp) apply(t *tree) ([]byte, error) {
	text := t.files[chartFile]
	if st == (Stamp{}) {
		return text, nil
	}
	if _, err := semver.NewVersion(st.Version); st.Version != "" && err != nil {
		return nil, fault.Fixable("%q is not a chart version; use one like 1.2.3", st.Version)
	}
	var want, got Metadata
	if err := yaml.Unmarshal(text, &want); err != nil {
		return nil, err
	}
	want.Version, want.AppVersion = cmp.Or(st.Version, want.Version), cmp.Or(st.AppVersion, want.AppVersion)

	edited, err := st.edit(text)
	if err == nil && yaml.Unmarshal(edited, &got) == nil && sameJSON(&want, &got) {
		return edited, nil
	}
	// An alias of the version, or a key in another case, defeats the edit. Then write the file as Helm would.
	return yaml.Marshal(&want)
}

func (st Stamp) edit(text []byte) (_ []byte, err error) {
	if st.Version != "" {
		if text, err = edit.SetYAML(text, edit.Key("version"), st.Version); err != nil {
			return nil, err
		}
	}
	if st.AppVersion == "" {
		return text, nil
	}
	return edit.SetOrAddYAML(text, "appVersion", st.AppVersion, "version")
}
