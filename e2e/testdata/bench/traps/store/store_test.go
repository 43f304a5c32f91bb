// Package store has sub-benchmarks that rely on an earlier one.
package store

import (
	"os"
	"strconv"
	"testing"
)

var sink int

func BenchmarkStore(b *testing.B) {
	cost, _ := strconv.Atoi(os.Getenv("HIT"))
	rows := map[int]bool{}
	get := func(b *testing.B) {
		for i := range b.N {
			for j := 0; j < cost && rows[i%64]; j++ {
				sink += j * sink
			}
		}
	}
	b.Run("put", func(b *testing.B) {
		for i := range b.N {
			rows[i%64] = true
		}
	})
	b.Run("get", get)
	b.Run("scan", func(b *testing.B) {
		if len(rows) == 0 {
			b.Fatal("the store is empty")
		}
		get(b)
	})
}
