// Package odd has an old go directive, a leak check, names that injected code
// might want, and benchmarks that print, skip and read files.
package odd

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

var twinlap, twinlapNow, probe, min int

func TestMain(m *testing.M) {
	code := m.Run()
	for i := 0; runtime.NumGoroutine() > 1; i++ {
		if i == 1000 {
			panic("a goroutine leaked")
		}
		time.Sleep(5 * time.Millisecond)
	}
	os.Exit(code)
}

func TestNotRun(t *testing.T) { t.Fatal("tests must not run") }

func BenchmarkNames(b *testing.B) {
	_, file, _, _ := runtime.Caller(0)
	for _, path := range []string{"testdata/input.txt", filepath.Join(filepath.Dir(file), "testdata", "input.txt")} {
		if _, err := os.Stat(path); err != nil {
			b.Fatal(err)
		}
	}
	for _, name := range []string{"a b", `(x|y)+[\`, "dup", "dup", "dup/deeper"} {
		b.Run(name, func(b *testing.B) {
			fmt.Print("BenchmarkFake 1 1 ns/op\nran 1 1 1")
			for i := 0; i < b.N; i++ {
				probe += i % 7
			}
		})
	}
}

func BenchmarkSkips(b *testing.B) { b.Skip("needs a GPU") }
