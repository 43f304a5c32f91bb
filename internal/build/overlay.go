package build

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/twinlap/twinlap/internal/usage"
)

// overlay is the file that the go command's -overlay flag names.
type overlay struct{ Replace map[string]string }

// ownOverlay reads the overlay that the user gave, if any, for this side's paths.
func (s *Side) ownOverlay() (overlay, error) {
	var given overlay
	if name, _ := s.flag("overlay"); name != "" {
		data, err := os.ReadFile(from(s.Dir, name))
		if err == nil {
			err = json.Unmarshal(data, &given)
		}
		if err != nil {
			return overlay{}, usage.Errorf("-overlay: %w", err)
		}
	}
	own := overlay{make(map[string]string)}
	for file, content := range given.Replace {
		if filepath.IsAbs(file) {
			file = s.source.counterpart(file) // or it would match nothing in a copy
		}
		if content != "" {
			content = from(s.Dir, content) // the go command may run in another module
		}
		own.Replace[from(s.Dir, file)] = content
	}
	return own, nil
}

// overlayFlag saves the user's overlay, with files added, in dir, and returns the flag that names it.
func (s *Side) overlayFlag(dir string, files map[string][]byte) (string, error) {
	own, err := s.ownOverlay()
	if err != nil {
		return "", err
	}
	name, err := own.save(dir, files)
	return "-overlay=" + name, err
}

// save writes files into dir, and then an overlay that names them along with
// those of o, since the go command takes only one. It returns that file's path.
func (o overlay) save(dir string, files map[string][]byte) (string, error) {
	all := overlay{make(map[string]string)}
	maps.Copy(all.Replace, o.Replace)
	for i, file := range slices.Sorted(maps.Keys(files)) {
		all.Replace[file] = filepath.Join(dir, fmt.Sprintf("%d-%s", i, filepath.Base(file)))
		if err := os.WriteFile(all.Replace[file], files[file], 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(all)
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "overlay.json")
	return name, os.WriteFile(name, data, 0o600)
}
