package study

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/twinlap/twinlap/internal/usage"
)

// Starter names the small study that is there only to be copied.
const Starter = "starter"

// Copy writes a built-in study, or the starter, into a folder that is new or
// empty, as a module of its own.
func (l Library) Copy(name, dir string) error {
	if names := append(l.Names(), Starter); !slices.Contains(names, name) {
		return usage.Errorf("there is no built-in study %q; %s", name, usage.Suggest(name, names))
	}
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0:
		return usage.Errorf("%s is not empty; name a new folder", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return usage.Errorf("%w; name a new folder", err)
	}

	files, err := l.module(name, "study")
	if err != nil {
		return err
	}
	return files.write(dir)
}
