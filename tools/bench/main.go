//go:build unix

// Command bench measures Chartwright beside Helm, as whole processes, and
// prints the ratios as Markdown. It exits with status 1 if a target is missed.
//
//	go run ./tools/bench [-runs N] [-only index|branch|idle|charts|install]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// bench is one run's programs, scratch directory and verdict.
type bench struct {
	chartwright, helm, dir string
	// sample is a chart's directory to measure the install check on.
	sample string
	runs   int
	missed bool
}

func main() {
	b := &bench{}
	flag.StringVar(&b.chartwright, "chartwright", "", "the program to measure; by default it is built from this module")
	flag.StringVar(&b.helm, "helm", "helm", "the Helm to compare with")
	flag.IntVar(&b.runs, "runs", 3, "how often to run each program; the median counts")
	only := flag.String("only", "", "run one benchmark: index, branch, idle, charts or install")
	flag.StringVar(&b.sample, "chart", "charts/chartwright", "the directory of the chart, or a pattern of several, whose install check is measured")
	flag.Parse()
	if err := b.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only string) (err error) {
	benchmarks := map[string]func() error{"index": b.index, "branch": b.branch, "idle": b.idle, "charts": b.charts, "install": b.install}
	names := []string{"index", "branch", "idle", "charts", "install"}
	if only != "" {
		names = []string{only}
	}
	if benchmarks[names[0]] == nil || b.runs < 1 {
		return errors.New("-only takes index, branch, idle, charts or install, and -runs at least 1")
	}
	if b.dir, err = os.MkdirTemp("", "chartwright-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.chartwright == "" {
		b.chartwright = filepath.Join(b.dir, "chartwright")
		if out, err := exec.Command("go", "build", "-o", b.chartwright, "github.com/chartwright/chartwright/cmd/chartwright").CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w\n%s", err, out)
		}
	}
	version, err := exec.Command(b.helm, "version", "--short").Output()
	if err != nil {
		return fmt.Errorf("run %s: %w", b.helm, err)
	}
	fmt.Printf("%s/%s, %d CPUs, median of %d, Helm %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs, version)
	fmt.Println("| Measure | Helm | Chartwright | Ratio | Target |\n|---|---|---|---|---|")
	for _, name := range names {
		if err := benchmarks[name](); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if b.missed {
		return errors.New("a target is missed")
	}
	return nil
}

// row prints one result. One without a target is for information.
func (b *bench) row(measure, helm, ours, ratio, target string, met bool) {
	if target != "" && !met {
		target, b.missed = target+": **missed**", true
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", measure, helm, ours, ratio, target)
}

func times(ratio float64) string { return fmt.Sprintf("%.1f×", ratio) }

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }
