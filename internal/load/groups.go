package load

import (
	"cmp"
	"fmt"
	"hash/maphash"

	"github.com/twinlap/twinlap/internal/redact"
)

// maxGroups is how many targets get results of their own.
const maxGroups = 100

// sharedBody identifies a body by its address, so that one which many targets share is processed once.
type sharedBody struct {
	first  *byte
	length int
}

func shared(body []byte) sharedBody {
	if len(body) == 0 {
		return sharedBody{}
	}
	return sharedBody{&body[0], len(body)}
}

// groups names the targets that get results of their own, and gives each
// target's index among them. With only one name, there are no groups.
func (p Plan) groups() (names []string, index []int) {
	if p.Journey != nil {
		return p.Journey.Steps, nil
	}
	index = make([]int, len(p.Targets))
	seed, bodies := maphash.MakeSeed(), map[sharedBody]uint64{}
	seen, uses := map[string]int{}, map[string]int{}
	var firsts []int
	for i, t := range p.Targets {
		if _, known := bodies[shared(t.Body)]; !known {
			bodies[shared(t.Body)] = maphash.Bytes(seed, t.Body)
		}
		key := fmt.Sprint(cmp.Or(t.Method, "GET"), " ", t.URL, t.Headers, bodies[shared(t.Body)])
		group, ok := seen[key]
		if !ok {
			if group = len(seen); group < maxGroups {
				seen[key], names, firsts = group, append(names, targetName(t)), append(firsts, i)
				uses[names[group]]++
			} else if len(names) == maxGroups {
				names = append(names, "all other targets")
			}
		}
		index[i] = group
	}
	// Headers and bodies are not shown, so the place in the list tells these apart.
	for group, first := range firsts {
		if uses[names[group]] > 1 {
			names[group] += fmt.Sprintf(" (target %d)", first+1)
		}
	}
	if len(names) == 1 {
		for i := range index {
			index[i] = -1
		}
		return nil, index
	}
	return names, index
}

func targetName(t Target) string { return cmp.Or(t.Method, "GET") + " " + redact.URL(t.URL) }

// HideSecrets keeps what the plan's requests carry out of all that is quoted from a server.
func (p Plan) HideSecrets() {
	redact.BeforeQuoting(func() {
		if p.Inputs.HideSecrets(); p.Journey != nil {
			p.Journey.HideSecrets()
		}
		bodies := map[sharedBody]bool{}
		for _, t := range append([]Target{{Headers: p.Headers}}, p.Targets...) {
			redact.URL(t.URL) // called, like Header, only to register the secrets
			for _, h := range t.Headers {
				redact.Header(h.Name, h.Value)
			}
			if !bodies[shared(t.Body)] {
				bodies[shared(t.Body)] = true
				redact.HideBytes(t.Body)
			}
		}
	})
}
