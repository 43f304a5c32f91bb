// Unpack writes the overlays into a copy of a toolchain, where vet and the linter
// can read them. Its arguments are that copy and a folder for the server's probe.
package main

import (
	"log"
	"maps"
	"os"
	"path/filepath"

	"github.com/twinlap/twinlap/internal/probe"
)

func main() {
	goroot, server := os.Args[1], os.Args[2]
	files := map[string][]byte{filepath.Join(server, probe.ServerFile): probe.ServerSource}
	for _, overlay := range []func(string) (map[string][]byte, error){probe.Bench, probe.Linker} {
		more, err := overlay(goroot)
		if err != nil {
			log.Fatal(err)
		}
		maps.Copy(files, more)
	}
	for path, source := range files {
		_ = os.Remove(path) // it may be a link to the toolchain's own
		if err := os.WriteFile(path, source, 0o600); err != nil {
			log.Fatal(err)
		}
	}
}
