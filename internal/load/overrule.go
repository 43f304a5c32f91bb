package load

import (
	"slices"
	"strings"
)

// Overruled returns a plan whose Headers replace those of the same name in each target that
// was copied from another tool, since a recorded token or cookie soon goes stale.
func (p Plan) Overruled() Plan {
	p.Targets = slices.Clone(p.Targets)
	for i, t := range p.Targets {
		if t.Copied {
			p.Targets[i].Headers = slices.DeleteFunc(slices.Clone(t.Headers), func(own Header) bool {
				return slices.ContainsFunc(p.Headers, func(h Header) bool { return strings.EqualFold(h.Name, own.Name) })
			})
		}
	}
	return p
}
