package proposal

import (
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Pull requests keep their markers for good, so each form that was ever written must read the same.
func TestMarkerOfOneChartKeepsItsForm(t *testing.T) {
	const stored = `<!-- chartwright:proposal {"app":"v0.18.0","base":"0f28","evidence":"minor","overrides":{"comment 7":"patch"},"introduced":true} -->` + "\ntext"
	m := ReadMarker(stored)
	if e := m.Of("controller", true); e.App.String() != "v0.18.0" || e.Base != "0f28" || e.Evidence != bump.Minor || e.Overrides["comment 7"] != bump.Patch || !m.Introduced {
		t.Errorf("read %+v", m)
	}
	if written := m.Above("text"); written != stored {
		t.Errorf("wrote %s", written)
	}
}
