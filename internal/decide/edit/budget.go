package edit

import (
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// maxChartYAML limits the files that Helm's loader parses for a chart and its subcharts, with aliases written out.
const maxChartYAML = 16 << 20

// Budget counts the YAML that has been parsed for one chart. The zero value has spent nothing.
type Budget struct{ spent int }

// Spend charges a file that Helm's reader is about to parse, which takes many times its size in memory.
func (b *Budget) Spend(name string, data []byte) error {
	added, err := Expansion(data, maxChartYAML)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	b.spent += len(data) + added
	if b.spent > maxChartYAML {
		return fault.Fixable("%s: the values and metadata of the chart and its subcharts exceed %d MiB; move bulk data into files of its own", name, maxChartYAML>>20)
	}
	return nil
}
