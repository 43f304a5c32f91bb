// Unpack writes an overlay to where vet and the linter can read it:
//
//	unpack bench|linker COPY-OF-GOROOT
//	unpack server FOLDER
//	GOROOT=COPY-OF-GOROOT unpack count|profile FOLDER
package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/twinlap/twinlap/internal/probe"
)

func main() {
	overlays := map[string]func(string) (map[string][]byte, error){
		"bench": func(goroot string) (map[string][]byte, error) {
			return probe.Bench(goroot, runtime.GOOS)
		},
		"linker": probe.Linker,
		"server": func(dir string) (map[string][]byte, error) {
			return map[string][]byte{filepath.Join(dir, probe.ServerFile): probe.ServerSource}, nil
		},
		"count": func(dir string) (map[string][]byte, error) {
			return probe.Program(os.Getenv("GOROOT"), dir, probe.CountFile)
		},
		"profile": func(dir string) (map[string][]byte, error) {
			return probe.Program(os.Getenv("GOROOT"), dir, probe.ProfileFile)
		},
	}
	files, err := overlays[os.Args[1]](os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	for path, source := range files {
		_ = os.Remove(path) // it may be a link to the toolchain's own
		if err := os.WriteFile(path, source, 0o600); err != nil {
			log.Fatal(err)
		}
	}
}
