// Package render times the reports of runs larger than most that people make:
//
//	go test -bench . ./benchmarks/render
package render

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

// BenchmarkReport does what "twinlap report" does: it reads a saved run and renders it.
func BenchmarkReport(b *testing.B) {
	for _, c := range []struct {
		name string
		run  *result.Run
	}{
		{"500-benchmarks", reporttest.Suite(500)},
		{"5000-benchmarks", reporttest.Suite(5000)},
		{"500-servers-explained", reporttest.Heavy(500)},
		{"one-hour-load", reporttest.Hour()},
	} {
		data, err := json.Marshal(c.run)
		if err != nil {
			b.Fatal(err)
		}
		file := filepath.Join(b.TempDir(), "run.json")
		if err := os.WriteFile(file, data, 0o600); err != nil {
			b.Fatal(err)
		}
		for _, format := range report.Formats() {
			b.Run("run="+c.name+"/format="+format, func(b *testing.B) {
				var out []byte
				for b.Loop() {
					run, err := result.Read(file)
					if err == nil {
						out, err = report.Render(run, report.Format(format), report.Options{})
					}
					if err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(len(out))/1000, "output-kB")
			})
		}
	}
}
