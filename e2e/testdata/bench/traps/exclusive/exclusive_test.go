// Package exclusive cannot run twice at once.
package exclusive

import (
	"log"
	"net"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	listener, err := net.Listen("unix", os.Getenv("SOCKET"))
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()
	m.Run()
}

var sink int

func BenchmarkSum(b *testing.B) {
	for b.Loop() {
		for i := range 1000 {
			sink += i
		}
	}
}
