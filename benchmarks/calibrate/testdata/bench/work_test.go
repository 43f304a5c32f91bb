package bench

import (
	"strconv"
	"testing"
)

func BenchmarkAllocate(b *testing.B) {
	for b.Loop() {
		allocate()
	}
}

func BenchmarkChurn(b *testing.B) {
	for b.Loop() {
		churn()
	}
}

func BenchmarkCompute(b *testing.B) {
	x := uint64(1)
	for range b.N {
		x = compute(x)
	}
}

func BenchmarkLookUp(b *testing.B) {
	index, keys := map[string]int{}, []string{}
	for i := range 256 {
		keys = append(keys, "key-"+strconv.Itoa(i))
		index[keys[i]] = i
	}
	for b.Loop() {
		lookUp(index, keys)
	}
}

func BenchmarkScan(b *testing.B) {
	for b.Loop() {
		scan()
	}
}

func BenchmarkParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			allocate()
		}
	})
}

func BenchmarkSleep(b *testing.B) {
	x := uint64(1)
	for range b.N {
		x = sleep(x)
	}
}

func BenchmarkStopTimer(b *testing.B) {
	x := uint64(1)
	for range b.N {
		b.StopTimer()
		x = mix(x, untimedFactor*50_000)
		b.StartTimer()
		for range 50 {
			x = compute(x)
		}
	}
}

func BenchmarkSetUp(b *testing.B) {
	x := mix(1, untimedFactor*30_000_000)
	b.ResetTimer()
	for range b.N {
		x = compute(x)
	}
}
