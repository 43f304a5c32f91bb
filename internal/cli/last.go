package cli

import (
	"slices"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/study"
)

// saveLast keeps the working tree for the next --base last, unless it is broken.
func saveLast(builder *build.Builder, planned []study.Planned, progress *progress) {
	for _, s := range planned {
		if slices.ContainsFunc(s.Cases, func(c compare.Case) bool { return build.TreeIsBroken(c.Err) }) {
			return
		}
	}
	if err := builder.SaveLast(); err != nil {
		progress.line("twinlap: the working tree cannot be kept for --base last: " + report.OneLine(err.Error()))
	}
}
