package probe

import (
	_ "embed" // for the overlay
	"path/filepath"
)

//go:embed linker_overlay.go.txt
var linkerSource []byte

// Linker returns the overlay that makes cmd/link of the toolchain at goroot give
// two versions of a program the same layout for the same seed. Seeds that differ
// only in the last bit align each function in opposite ways.
func Linker(goroot string) (map[string][]byte, error) {
	dir := filepath.Join(goroot, "src", "cmd", "link", "internal", "ld")
	data := filepath.Join(dir, "data.go")
	source, err := patched(data, []edit{
		{"\t\tr.Shuffle(len(textp),", "\t\t_ = r; twinlapShuffle(ldr, textp,"},
		{"func assignAddress(", "func twinlapAssignAddress("},
	})
	return map[string][]byte{data: source, filepath.Join(dir, "twinlap.go"): linkerSource}, err
}
