// Package traps holds benchmarks that a careless way of slicing would misjudge.
// Each has the variants v=a and v=b.
package traps

import (
	"expvar"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"
)

var (
	sink  uint64
	boxes [64]*[64]byte
)

//go:noinline
func work(n int) uint64 {
	x := uint64(n)
	for range n {
		x = x*6364136223846793005 + 1
		x ^= x >> 29
	}
	return x
}

// both runs f with scale 1 as v=a, and with scale 2 as v=b.
func both(b *testing.B, f func(b *testing.B, scale int)) {
	b.Run("v=a", func(b *testing.B) { f(b, 1) })
	b.Run("v=b", func(b *testing.B) { f(b, 2) })
}

func BenchmarkLoop(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		b.SetBytes(1000)
		for b.Loop() {
			sink += work(1000 * scale)
		}
		b.ReportMetric(float64(b.N), "iterations")
		b.ReportMetric(float64(b.Elapsed())/float64(b.N), "elapsed-ns/op")
	})
}

func BenchmarkUnequalSetup(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		time.Sleep(time.Duration(scale-1) * 20 * time.Millisecond)
		sink += work((scale - 1) * 5_000_000)
		b.ResetTimer()
		for range b.N {
			sink += work(1000)
		}
	})
}

func BenchmarkUnequalUntimedWork(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		for range b.N {
			b.StopTimer()
			sink += work((scale - 1) * 100_000)
			b.StartTimer()
			sink += work(50_000)
		}
	})
}

func BenchmarkTimedSetup(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		sink += work((scale - 1) * 1_000_000)
		for range b.N {
			sink += work(1000)
		}
	})
}

func BenchmarkLazySetup(b *testing.B) {
	var once sync.Once
	both(b, func(b *testing.B, scale int) {
		for b.Loop() {
			if scale == 2 {
				once.Do(func() { sink += work(30_000_000) })
			}
			sink += work(1000)
		}
	})
}

func BenchmarkSleep(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		for b.Loop() {
			time.Sleep(time.Duration(scale) * 10 * time.Millisecond)
		}
	})
}

func BenchmarkSpinOnClock(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		for b.Loop() {
			for start := time.Now(); time.Since(start) < time.Duration(scale)*3*time.Millisecond; {
			}
		}
	})
}

func BenchmarkSlowPeer(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			b.Fatal(err)
		}
		defer listener.Close()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				time.Sleep(time.Duration(scale) * 10 * time.Millisecond)
				conn.Close()
			}
		}()
		for b.Loop() {
			conn, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				b.Fatal(err)
			}
			io.Copy(io.Discard, conn)
			conn.Close()
		}
	})
}

func BenchmarkChildProcess(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		for b.Loop() {
			for range scale {
				if out, err := exec.Command(os.Args[0], "-test.run=^$").CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
			}
		}
	})
}

func BenchmarkOwnClock(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		start := time.Now().UnixNano()
		for range b.N {
			sink += work(1000 * scale)
		}
		b.ReportMetric(float64(time.Now().UnixNano()-start)/float64(b.N), "own")
	})
}

func BenchmarkParallel(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				work(1000 * scale)
			}
		})
		b.ReportMetric(float64(runtime.GOMAXPROCS(0)), "procs")
	})
}

func BenchmarkHalfAnAllocation(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		for i := range b.N {
			if scale == 2 && i%2 == 0 {
				boxes[i%len(boxes)] = new([64]byte)
			}
			sink += work(50)
		}
	})
}

func BenchmarkSeldomSleeps(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		for i := range b.N {
			if sink += work(1000); scale == 2 && i%5000 == 4999 {
				time.Sleep(20 * time.Millisecond)
			}
		}
	})
}

func BenchmarkSetsN(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		b.N = 5000
		for range b.N {
			sink += work(1000 * scale)
		}
	})
}

func BenchmarkCapsN(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		b.N = min(b.N, 2000*scale)
		for range b.N {
			sink += work(1000 * scale)
		}
	})
}

func BenchmarkIgnoresN(b *testing.B) {
	both(b, func(b *testing.B, scale int) { sink += work(3_000_000 * scale) })
}

func BenchmarkRegisters(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		calls := expvar.NewInt(b.Name()) // a second call would panic
		for b.Loop() {
			sink += work(1000 * scale)
			calls.Add(1)
		}
	})
}

func litter(b *testing.B) {
	for i := range b.N {
		boxes[i%len(boxes)] = new([64]byte)
		sink += work(10)
	}
}

func BenchmarkCollects(b *testing.B) {
	both(b, func(b *testing.B, _ int) { litter(b) })
}

func BenchmarkCollectsBesideAGoroutine(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		var other sync.WaitGroup
		if scale == 2 {
			other.Go(func() { work(10 * b.N) })
		}
		litter(b)
		other.Wait()
	})
}

// With one core, there is no other to stop and wake again.
func BenchmarkStopsTheWorld(b *testing.B) {
	both(b, func(b *testing.B, scale int) {
		var stats runtime.MemStats
		for range b.N * scale {
			runtime.ReadMemStats(&stats)
		}
	})
}
