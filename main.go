// Twinlap answers which way of writing Go server code is faster, by how much,
// and why.
package main

import (
	"os"

	"github.com/twinlap/twinlap/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
