package probe

// SymbolsEnv names the file in which the linker is to describe the program.
const SymbolsEnv = "TWINLAP_SYMBOLS"

// Linker returns the overlay that makes cmd/link of the toolchain at goroot give
// two versions of a program the same layout for the same seed. Seeds that differ
// only in the last bit align each function in opposite ways.
func Linker(goroot string) (map[string][]byte, error) {
	const dir = "cmd/link/internal/ld"
	return overlay(goroot, map[string][]edit{dir + "/data.go": {
		{"\t\tr.Shuffle(len(textp),", "\t\t_ = r; twinlapShuffle(ldr, textp,"},
		{"func assignAddress(", "func twinlapAssignAddress("},
		{"func (ctxt *Link) textaddress(", "func (ctxt *Link) twinlapTextAddress("},
	}}, map[string]string{"link": dir})
}
