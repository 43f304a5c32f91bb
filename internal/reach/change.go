package reach

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Files names what differs between the two sides' trees, by paths with slashes.
type Files struct {
	// Edited files are on both sides, and Unpaired ones on just one. Links may lead to either.
	Edited, Unpaired, Links []string
}

// Change holds the functions and files that could make the head behave differently from the base.
type Change struct {
	head    *Program
	changed map[int32]bool
	// traps holds what it means to enter the function at an address.
	traps map[uint64]Hits
	// files holds the watched files, by the last element of their paths.
	files map[string]string
	// data is set if a file differs that is not source code or prose.
	data bool
}

// Hits is the part of a Change that a process has executed or used.
type Hits struct {
	// Changed names functions and files.
	Changed []string
	// Doubt names something that it did whose effects cannot be watched.
	Doubt string
}

// Any reports whether there were any.
func (h Hits) Any() bool { return len(h.Changed) > 0 || h.Doubt != "" }

// With merges more into h, up to 20 names.
func (h Hits) With(more Hits) Hits {
	const most = 20
	h.Changed = slices.Clip(h.Changed)
	for _, name := range more.Changed {
		if len(h.Changed) < most && !slices.Contains(h.Changed, name) {
			h.Changed = append(h.Changed, name)
		}
	}
	h.Doubt = cmp.Or(h.Doubt, more.Doubt)
	return h
}

const (
	// Scanning this much more costs each collection some tens of microseconds.
	mostScanned = 64 << 10
	// The names travel in one variable, which Linux limits to 128 kB.
	mostNameBytes = 100 << 10
)

var (
	// ownFileCalls may open files without package syscall, where they are watched.
	// systemCalls are exempt: the resolver and the user database read no project files.
	ownFileCalls = regexp.MustCompile(`golang\.org/x/sys/unix\.\w*([oO]pen|[sS]tat|[aA]ccess|Getdents)\w*$|\._C2?func_`)
	systemCalls  = regexp.MustCompile(`^(net|os/user|runtime/cgo)\.`)
	methodLookup = regexp.MustCompile(`^reflect\.(Value|\(\*rtype\))\.(Num)?Method(ByName)?$`)
	sourceFile   = regexp.MustCompile(`(^|/)(\.git\w*|\.circleci|\.golangci\.\w+|go\.(mod|sum|work|work\.sum)|Makefile|LICENSE)(/|$)|\.(go|s|md)$`)
)

// Between finds the change. Its error says why every run must count as changed.
func Between(base, head *Program, files Files) (*Change, error) {
	if reason := cmp.Or(head.Opaque, base.Opaque); reason != "" {
		return nil, errors.New(reason)
	}
	changed, methodsDiffer := compare(base, head)
	c := &Change{head: head, changed: changed, traps: map[uint64]Hits{}, files: map[string]string{}}
	switch {
	case changed[0]:
		return nil, errors.New("other packages are initialised at start-up")
	case max(base.Scanned-head.Scanned, head.Scanned-base.Scanned) > mostScanned:
		return nil, errors.New("the variables that the collector scans have changed in size")
	}
	for _, name := range slices.Concat(files.Edited, files.Unpaired) {
		c.files[path.Base(name)] = name
		c.data = c.data || !sourceFile.MatchString(name) || slices.Contains(strings.Split(name, "/"), "testdata")
	}
	for _, name := range files.Links {
		if len(c.files) > 0 {
			c.files[path.Base(name)] = name
		}
	}
	if len(c.watched()) > mostNameBytes {
		return nil, errors.New("too many files have changed to watch them")
	}

	old := map[string]bool{}
	for i := range base.Symbols {
		old[base.Symbols[i].Key] = base.Symbols[i].Address != 0
	}
	for i := range head.Symbols {
		s := &head.Symbols[i]
		switch {
		case s.Address == 0:
		case changed[int32(i)] && (s.Foreign || old[s.Key] && strings.HasPrefix(s.Name, "runtime.")):
			return nil, errors.New(s.Name + " has changed, and cannot be watched")
		case changed[int32(i)]:
			c.traps[s.Address] = Hits{Changed: c.names(s)}
		case methodsDiffer && strings.HasPrefix(s.Name, "reflect.") && methodLookup.MatchString(s.Name):
			c.traps[s.Address] = Hits{Doubt: "it looks up methods by reflection, and a type's methods have changed"}
		case len(c.files) == 0:
		case s.Name == "syscall.forkExec", s.Name == "syscall.Exec", s.Name == "plugin.open":
			c.traps[s.Address] = Hits{Doubt: "it starts another program"}
		case (strings.Contains(s.Name, "/unix.") || strings.Contains(s.Name, "._C")) && ownFileCalls.MatchString(s.Name) && !systemCalls.MatchString(s.Name):
			c.traps[s.Address] = Hits{Doubt: "it may open files through " + s.Name}
		case len(files.Unpaired) > 0 && s.Name == "syscall.Getdents":
			c.traps[s.Address] = Hits{Doubt: "it lists a folder, and files have come or gone"}
		}
	}
	return c, nil
}

// names puts the changed functions that were inlined first: the edit is likely there.
func (c *Change) names(s *Symbol) (names []string) {
	for _, inlined := range s.Inlined {
		if name := c.head.Symbols[inlined].Name; c.changed[inlined] && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return append(names, s.Name)
}

// watched lists the files' base names for the probe, as "/a/b/".
func (c *Change) watched() string {
	return "/" + strings.Join(append(slices.Sorted(maps.Keys(c.files)), ""), "/")
}

// None reports whether there is no function or file to watch.
func (c *Change) None() bool { return len(c.traps) == 0 && len(c.files) == 0 }

// MayComeLate is false if a brief run of a function shows all that a long one would:
// no reference leads from it to changed code, and no file has changed that is likely to be data.
func (c *Change) MayComeLate(function string) bool {
	return c.data || c.head.mayCall(function, c.changed)
}
