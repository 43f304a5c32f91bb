package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// relocate mends the paths in a copy's go.work and go.mod files: those into the
// user's repository must lead into the copy, and those out of it must lead
// where they did. gowork is the user's GOWORK variable.
func (s *source) relocate(ctx context.Context, repo *repository, gowork string) error {
	work, origin, err := s.workspace(ctx, repo, gowork)
	if err != nil {
		return err
	}
	if work != "" {
		s.env = []string{"GOWORK=" + work}
		return s.relocateWork(work, origin)
	}
	// Where it is safe, GOWORK stays unset, so that --prepare can make a workspace.
	s.env = []string{"GOWORK="}
	if gowork != "" || findUp(s.dir, "go.work") != "" {
		s.env = []string{"GOWORK=off"}
	}
	mod := findUp(s.dir, "go.mod")
	return s.relocateLoneMod(mod)
}

// relocateLoneMod is for a module that is built without a workspace.
func (s *source) relocateLoneMod(mod string) error {
	if _, inside := within(s.root, mod); !inside || vendored(mod) {
		return nil
	}
	return s.relocateMod(mod)
}

// vendored reports whether a go.mod or go.work has a vendor folder. No path in it
// is followed then, and the folder's list must go on matching them.
func vendored(name string) bool { return exists(filepath.Dir(name), "vendor", "modules.txt") }

// once mends a file of a copy, however many modules and variants lead to it.
func (s *source) once(name string, mend func() error) error {
	if !s.copied() {
		return nil
	}
	_, err := s.relocated.get(name, func() (bool, error) { return true, mend() })
	return err
}

// workspace returns the copy's go.work, if it is to have one, and the folder
// from which the paths in it were written.
func (s *source) workspace(ctx context.Context, repo *repository, gowork string) (work, origin string, err error) {
	if gowork == "off" {
		return "", "", nil
	}
	if gowork == "" || gowork == "auto" {
		work = findUp(s.dir, "go.work")
		gowork = findUp(s.originDir, "go.work")
	} else {
		work = s.counterpart(gowork)
	}
	if _, inside := within(s.root, work); inside && exists(work) {
		return work, s.origin(filepath.Dir(work)), nil
	}
	if gowork == "" || repo != nil && repo.tracks(ctx, resolved(gowork)) {
		return "", "", nil // the revision did without one
	}
	// The user's private workspace holds for every revision.
	dir := s.root + ".work"
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", "", err
	}
	work = filepath.Join(dir, "go.work")
	for _, suffix := range []string{"", ".sum"} {
		data, err := os.ReadFile(gowork + suffix)
		if err == nil {
			err = os.WriteFile(work+suffix, data, 0o600)
		}
		if err != nil && (suffix == "" || exists(gowork+suffix)) {
			return "", "", err
		}
	}
	return work, filepath.Dir(gowork), nil
}

// origin is the inverse of counterpart.
func (s *source) origin(path string) string {
	rel, _ := within(s.root, path)
	return filepath.Join(s.originRoot, rel)
}

// mend returns what a file that was in origin, and is now in dir, must say in
// place of path.
func (s *source) mend(path, origin, dir string) string {
	if target := s.counterpart(from(origin, path)); resolved(target) != resolved(from(dir, path)) {
		return target
	}
	return path
}

// mendReplaces rewrites the replace directives that need it, and reports whether any did.
func (s *source) mendReplaces(replaces []*modfile.Replace, origin, dir string) (changed bool) {
	for _, r := range replaces {
		if r.New.Version != "" {
			continue
		}
		if path := s.mend(r.New.Path, origin, dir); path != r.New.Path {
			setPath(r.Syntax, path)
			changed = true
		}
	}
	return changed
}

// setPath sets the folder in a use or replace directive, which is its last word.
func setPath(line *modfile.Line, path string) {
	line.Token[len(line.Token)-1] = modfile.AutoQuote(path)
}

func (s *source) relocateWork(name, origin string) error {
	if vendored(name) {
		return nil
	}
	return s.once(name, func() error { return s.mendWork(name, origin) })
}

func (s *source) mendWork(name, origin string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(name, data, nil)
	if err != nil {
		return err
	}
	dir := filepath.Dir(name)
	s.mendReplaces(work.Replace, origin, dir)
	for _, use := range slices.Clone(work.Use) {
		path := s.mend(use.Path, origin, dir)
		setPath(use.Syntax, path)
		mod := filepath.Join(from(dir, path), "go.mod")
		if _, inside := within(s.root, mod); !inside {
			continue
		}
		if exists(mod) {
			err = s.relocateMod(mod)
		} else {
			err = work.DropUse(use.Path) // a module that is newer than this revision
		}
		if err != nil {
			return err
		}
	}
	work.Cleanup()
	return rewrite(name, modfile.Format(work.Syntax))
}

func (s *source) relocateMod(name string) error {
	return s.once(name, func() error { return s.mendMod(name) })
}

func (s *source) mendMod(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	mod, err := modfile.Parse(name, data, func(_, version string) (string, error) { return version, nil })
	if err != nil {
		return err
	}
	dir := filepath.Dir(name)
	if !s.mendReplaces(mod.Replace, s.origin(dir), dir) {
		return nil
	}
	return rewrite(name, modfile.Format(mod.Syntax))
}

// rewrite replaces a file, and not what it may be a link to. It does so in one
// step, since the go command of another module may be reading it.
func rewrite(name string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(name), ".twinlap")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
