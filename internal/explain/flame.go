package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	// flameFrames keeps the tree of one comparison near 15 kB of JSON.
	flameFrames = 150
	// leastFrame is the share of the whole below which a frame is too thin to see.
	leastFrame = 0.005
)

type node struct {
	cost
	children map[string]*node
	kept     bool
}

// flame merges both sides' stacks into one tree and keeps its widest frames.
func flame(stacks []stack) *result.Frame {
	if len(stacks) == 0 {
		return nil
	}
	root := &node{cost: sum(stacks), children: make(map[string]*node)}
	var nodes []*node // every parent before its children
	for _, s := range stacks {
		at := root
		// Every benchmark starts with the same tower of calls in package testing.
		first := slices.IndexFunc(s.frames, func(f frame) bool { return packageOf(f.name) != "testing" })
		for _, f := range s.frames[max(first, 0):] {
			if at.children[f.name] == nil {
				at.children[f.name] = &node{children: make(map[string]*node)}
				nodes = append(nodes, at.children[f.name])
			}
			at = at.children[f.name]
			at.cost = at.plus(s.cost)
		}
	}
	// No child is wider than its parent, so a stable sort keeps that order.
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(b.larger(), a.larger()) })
	for _, n := range nodes[:min(len(nodes), flameFrames-1)] {
		n.kept = n.larger() >= leastFrame*root.larger()
	}
	return new(root.frame("all"))
}

func (n *node) frame(name string) result.Frame {
	f := result.Frame{FunctionCost: n.named(name)}
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		if child := n.children[name]; child.kept {
			f.Children = append(f.Children, child.frame(name))
		}
	}
	return f
}
