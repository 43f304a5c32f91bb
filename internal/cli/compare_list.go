package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/study"
)

// listing is what --list prints as JSON: a run's fields, without the measurements.
type listing struct {
	Format      int              `json:"format"`
	Comparisons []listed         `json:"comparisons"`
	Skipped     []result.Skipped `json:"skipped,omitempty"`
}

type listed struct {
	Study    string       `json:"study,omitempty"`
	Level    result.Level `json:"level"`
	Package  string       `json:"package,omitempty"`
	Case     string       `json:"case"`
	Baseline string       `json:"baseline"`
	Variant  string       `json:"variant"`
}

func printList(planned []study.Planned, format report.Format) error {
	list := listing{Format: result.Format, Comparisons: []listed{}}
	var lines []string
	lastPackage := ""
	for _, s := range planned {
		for _, c := range s.Cases {
			for _, variant := range c.Variants[1:] {
				list.Comparisons = append(list.Comparisons, listed{c.Study, c.Level, c.Package, c.Name, c.Variants[0], variant})
			}
			if c.Study == "" && c.Package != lastPackage {
				lines, lastPackage = append(lines, "package "+c.Package), c.Package
			}
			if len(c.Variants) == 1 {
				lines = append(lines, c.Name)
				continue
			}
			lines = append(lines, fmt.Sprintf("%s: %s against %s", caseTitle(c.Study, c.Level, c.Name), strings.Join(c.Variants[1:], ", "), c.Variants[0]))
		}
		for _, skipped := range s.Plan.Skipped {
			list.Skipped = append(list.Skipped, skipped)
			lines = append(lines, fmt.Sprintf("%s: not compared: %s", skipped.Case, skipped.Reason))
		}
	}

	if format == report.JSON {
		return json.NewEncoder(os.Stdout).Encode(list)
	}
	for _, line := range lines {
		fmt.Println(report.OneLine(line))
	}
	return nil
}
