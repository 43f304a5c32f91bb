package main

import (
	"fmt"
	"testing"
)

// A variant is only faster if it does the same job.
func TestVariantsGiveTheSameList(t *testing.T) {
	const want = "item 0\nitem 1\nitem 2\n"
	for name, list := range variants {
		if got := list(3); got != want {
			t.Errorf("%s gave %q, want %q", name, got, want)
		}
	}
}

func BenchmarkList(b *testing.B) {
	for _, lines := range []int{1, 100} {
		for name, list := range variants {
			b.Run(fmt.Sprintf("lines=%d/variant=%s", lines, name), func(b *testing.B) {
				for b.Loop() {
					list(lines)
				}
			})
		}
	}
}
