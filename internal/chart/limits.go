package chart

import (
	"fmt"

	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
)

// The two sizes are those of Helm's loader. All limits count a chart together with its subcharts.
const (
	maxFileSize  = 5 << 20
	maxChartSize = 100 << 20
	maxFiles     = 10_000
	maxNesting   = 16       // of subcharts and of file:// dependencies
	maxYAMLSize  = 16 << 20 // of the files that Helm's loader parses, aliases written out
	maxDownloads = 200
	maxIndexSize = 128 << 20
)

// budget counts what a chart has used of the limits.
type budget struct {
	bytes int64
	files int
	yaml  int
}

func (b *budget) spend(name string, size int64) error {
	b.bytes += size
	b.files++
	switch {
	case size > maxFileSize:
		return fault.Fixable("%s: Helm refuses a file over %d MiB; shrink it or list it in .helmignore", name, maxFileSize>>20)
	case b.bytes >= maxChartSize:
		return fault.Fixable("%s: with this file the chart passes Helm's limit of %d MiB unpacked; list what it does not need in .helmignore", name, maxChartSize>>20)
	case b.files > maxFiles:
		return fault.Fixable("%s: the chart has more than %d files and directories; list what it does not need in .helmignore", name, maxFiles)
	}
	return nil
}

// spendYAML charges a file that Helm's loader will parse, which costs many times its size.
func (b *budget) spendYAML(name string, data []byte) error {
	added, err := edit.Expansion(data, maxYAMLSize)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if b.yaml += len(data) + added; b.yaml > maxYAMLSize {
		return fault.Fixable("%s: the values and metadata of the chart and its subcharts exceed %d MiB; move bulk data into files of its own", name, maxYAMLSize>>20)
	}
	return nil
}
