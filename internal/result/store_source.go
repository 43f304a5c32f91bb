package result

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/pprof/profile"
)

// SourceFolder holds, within a run's folder, the source files that its profiles name.
const SourceFolder = "profiled-source/"

// holdsSource reports whether that very source file is saved already. The cases of a suite share their files.
func holdsSource(name, file string, data []byte) bool {
	if !strings.HasPrefix(name, SourceFolder) {
		return false
	}
	saved, err := os.ReadFile(file)
	return err == nil && bytes.Equal(saved, data)
}

// anchorSources makes a profile's paths into SourceFolder absolute, so that go tool
// pprof finds them from any folder. Other data is returned as it is.
func (f *Folder) anchorSources(name string, data []byte) []byte {
	if !strings.HasSuffix(name, ".pprof") {
		return data
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return data
	}
	for _, function := range p.Function {
		if strings.HasPrefix(function.Filename, SourceFolder) {
			function.Filename = filepath.ToSlash(filepath.Join(f.dir, function.Filename))
		}
	}
	var anchored bytes.Buffer
	if p.Write(&anchored) != nil {
		return data
	}
	return anchored.Bytes()
}
