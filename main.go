// Twinlap answers which way of writing Go server code is faster, by how much,
// and why.
package main

import (
	"embed"
	"os"

	"github.com/twinlap/twinlap/internal/cli"
)

// builtin is all that the go command needs to build the studies without a clone.
//
//go:embed go.mod studies/*/*.go studies/*/study.yaml studies/*/study.mod studies/*/study.sum
var builtin embed.FS

func main() {
	os.Exit(cli.Main(os.Args[1:], builtin))
}
