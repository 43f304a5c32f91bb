package explain

import "slices"

// A family is a function, its head, with all that is inlined into it. A sample near
// an inlined call may be attributed to caller or callee, so only a family's total is reliable.

type call struct{ caller, callee string }

// inlinedCalls holds the calls that either side has inlined.
type inlinedCalls map[call]bool

func findInlinedCalls(stacks []stack) inlinedCalls {
	calls := make(inlinedCalls)
	for _, s := range stacks {
		for i, f := range s.frames {
			if f.inlined && i > 0 {
				calls[call{s.frames[i-1].name, f.name}] = true
			}
		}
	}
	return calls
}

// head is the index of the frame that heads the family of frame i.
func (calls inlinedCalls) head(frames []frame, i int) int {
	for i > 0 && frames[i-1].layer == ownLayer && calls[call{frames[i-1].name, frames[i].name}] {
		i--
	}
	return i
}

// member is a function within the family that head heads.
type member struct{ head, name string }

// withoutMoves charges a family's time to its head, unless the whole family's has
// changed. A member whose time has clearly gone the other way is then joined with its neighbours.
func (v sieve) withoutMoves(stacks []stack) []stack {
	calls, stacks := findInlinedCalls(stacks), slices.Clone(stacks)
	for joined := true; joined; {
		joined = false
		own, totals, hosts := make(map[member]cost), make(map[string]cost), make(map[member]bool)
		for _, s := range stacks {
			if head, last := calls.family(s); last >= 0 {
				key := member{s.frames[head].name, s.frames[last].name}
				own[key], totals[key.head] = own[key].plus(s.cost), totals[key.head].plus(s.cost)
				for _, f := range s.frames[head:last] {
					hosts[member{key.head, f.name}] = true
				}
			}
		}
		for i, s := range stacks {
			head, last := calls.family(s)
			for at := head; at <= last && head < last; at++ {
				key := member{s.frames[head].name, s.frames[at].name}
				c, all := own[key], totals[key.head]
				if v.shows(all, all.difference()) && (!v.shows(c, c.difference()) || c.difference()*all.difference() > 0) {
					continue
				}
				// Merge its inlined callees into it or, if it has none, merge it into its caller.
				if at < last || !hosts[key] {
					stacks[i].frames, joined = s.frames[:min(at+1, last)], true
				}
				break
			}
		}
	}
	return stacks
}

// family gives the frames of the family in which a stack ends. Both are -1 if there is none.
func (calls inlinedCalls) family(s stack) (head, last int) {
	if slices.ContainsFunc(s.frames, isCollector) {
		return -1, -1
	}
	for last = len(s.frames) - 1; last >= 0 && s.frames[last].layer != ownLayer; {
		last--
	}
	return calls.head(s.frames, last), last
}
