package deployment

import (
	"strings"
	"testing"
)

func TestChartSetsOnlyWhatServeReads(t *testing.T) {
	help := chartwright(t, t.TempDir(), "serve", "--help")
	for _, variable := range deployment(t, variants()["postgres"]...).Spec.Template.Spec.Containers[0].Env {
		name, ours := strings.CutPrefix(variable.Name, "CHARTWRIGHT_")
		flag := "--" + strings.ToLower(strings.ReplaceAll(name, "_", "-")) + " "
		if ours && !strings.Contains(help, flag) && !strings.Contains(help, variable.Name) {
			t.Errorf("serve does not know %s", variable.Name)
		}
	}
}
