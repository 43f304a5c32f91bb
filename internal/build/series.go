package build

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
)

// sideError is a failure that the other sides need not share.
type sideError struct {
	error
	side string
}

func (e sideError) Unwrap() error { return e.error }

// Blame marks err, unless it is nil, as this side's own.
func (s *Side) Blame(err error) error {
	if err == nil {
		return nil
	}
	return sideError{err, s.Name}
}

// Blamed names the side whose own failure err is, if there is one.
func Blamed(err error) (side string, found bool) {
	e, found := errors.AsType[sideError](err)
	return e.side, found
}

// excuse stores the failure of a revision in a series instead of returning it, so that
// the others are still prepared, and a retry without it can reuse them.
func (s *source) excuse(sel Selection, err error) error {
	if sel.Series == nil {
		return err
	}
	s.failure = cmp.Or(s.failure, err)
	return nil
}

// without drops the named sides, and fails if one of the rest has been excused.
func without(sides []*Side, names []string) (kept []*Side, err error) {
	for _, s := range sides {
		if s.omitted = slices.Contains(names, s.Name); !s.omitted {
			kept, err = append(kept, s), cmp.Or(err, s.Blame(s.source.failure))
		}
	}
	if len(kept) > 0 && sides[0].omitted {
		kept[0].Warnings = slices.Concat(sides[0].source.warnings, kept[0].Warnings) // shared warnings are on the first source
	}
	return kept, err
}

// lendModules gives each revision from before modules the go.mod of the next one that has
// any, or else the user's.
func lendModules(sources []*source) error {
	first := sources[0]
	mod, inside := within(first.originRoot, findUp(resolved(first.originDir), "go.mod"))
	if !inside {
		return nil
	}
	dir, lender := filepath.Dir(mod), first.originRoot
	var borrowers []string
	for _, s := range slices.Backward(sources) {
		if exists(s.root, mod) {
			lender = s.root
		}
		if _, has := within(s.root, findUp(s.dir, "go.mod")); has || s.failure != nil {
			continue
		}
		if made, _ := s.makeFolder(dir); !made {
			continue
		}
		if err := lendModule(filepath.Join(lender, dir), filepath.Join(s.root, dir)); err != nil {
			return err
		}
		borrowers = slices.Insert(borrowers, 0, s.name)
	}
	if borrowers != nil {
		first.warnings = append(first.warnings, "there is no go.mod in "+strings.Join(borrowers, ", ")+
			", so a later one was used, with its dependencies and language version")
	}
	return nil
}

func lendModule(lender, borrower string) error {
	data, err := os.ReadFile(filepath.Join(lender, "go.mod"))
	if err != nil {
		return err
	}
	// One that is broken is lent as it is, for the go command to explain.
	if mod, err := modfile.Parse("go.mod", data, nil); err == nil && mod.Module != nil {
		// Before modules, a package imported its neighbours without a "/v2".
		if prefix, major, _ := gomodule.SplitPathVersion(mod.Module.Mod.Path); strings.HasPrefix(major, "/") {
			_ = mod.AddModuleStmt(prefix) // it never fails
		}
		for _, r := range slices.Clone(mod.Retract) {
			_ = mod.DropRetract(r.VersionInterval) // nor does this
		}
		mod.Cleanup()
		data = modfile.Format(mod.Syntax)
	}
	sums, _ := os.ReadFile(filepath.Join(lender, "go.sum"))
	return errors.Join(rewrite(filepath.Join(borrower, "go.mod"), data), rewrite(filepath.Join(borrower, "go.sum"), sums))
}
