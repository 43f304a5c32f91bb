// Package probe holds the code that is overlaid into users' programs, and into
// their linker.
package probe

import (
	"bytes"
	"fmt"
	"os"
)

// edit replaces the start of a line.
type edit struct{ from, to string }

// patched reads a file of the toolchain, and makes each edit in exactly one place.
func patched(path string, edits []edit) ([]byte, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		from, to := []byte("\n"+e.from), []byte("\n"+e.to)
		if bytes.Count(source, from) != 1 {
			return nil, fmt.Errorf("%s does not have %q as Go 1.26 and 1.27 do", path, e.from)
		}
		source = bytes.Replace(source, from, to, 1)
	}
	return source, nil
}
