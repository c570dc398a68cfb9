package chart

import (
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// The two sizes are those of Helm's loader. All limits count a chart together with its subcharts.
const (
	maxFileSize  = 5 << 20
	maxChartSize = 100 << 20
	maxFiles     = 10_000
	maxNesting   = 16 // of subcharts and of file:// dependencies
	maxDownloads = 200
	maxIndexSize = 128 << 20
)

// budget counts what a chart has used of the limits.
type budget struct {
	bytes int64
	files int
	yaml  edit.Budget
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
