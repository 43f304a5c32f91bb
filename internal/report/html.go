package report

import "github.com/twinlap/twinlap/internal/result"

func renderHTML(run *result.Run) ([]byte, error) { return renderJSON(run) }
