package build

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
)

// Commit resolves a revision. It leaves Parents empty.
func (l Log) Commit(ctx context.Context, revision string) (Commit, error) {
	hash, err := l.repo.resolve(ctx, revision)
	if err != nil {
		return Commit{}, err
	}
	return Commit{Hash: hash, Subject: redact.Known(l.repo.subject(ctx, hash))}, nil
}

// Tags gives a tag for each commit that has any.
func (l Log) Tags(ctx context.Context) (map[string]string, error) {
	out, err := git(ctx, l.repo.root, nil, "for-each-ref", "--format=%(objectname) %(*objectname) %(refname:short)", "refs/tags")
	tags := map[string]string{}
	for line := range strings.Lines(out) {
		// An annotated tag has its own hash, and then the commit's.
		if fields := strings.Fields(line); len(fields) > 1 {
			tags[fields[len(fields)-2]] = fields[len(fields)-1]
		}
	}
	return tags, err
}

// Related finds the first-parent commits of a range that change a file which may
// bear on a cost. Unless imported is nil, Go files count only in those folders.
func (l Log) Related(ctx context.Context, from, to string, imported map[string]bool) (map[string]bool, error) {
	// The slash tells a hash from a file's name, which never starts with one.
	out, err := git(ctx, l.repo.root, nil, "log", "--first-parent", "-m", "-z", "--name-only", "--no-renames", "--ignore-submodules=none",
		"--no-show-signature", "--format=/%H", to, "--not", from, "--")
	related, commit := map[string]bool{}, ""
	for _, record := range records(out) {
		name := strings.TrimPrefix(record, "\n")
		if hash, found := strings.CutPrefix(name, "/"); found {
			commit = hash
		} else if mayBearOnCost(name, imported) {
			related[commit] = true
		}
	}
	return related, err
}

func mayBearOnCost(name string, imported map[string]bool) bool {
	switch base := strings.ToUpper(path.Base(name)); {
	case hasElement(filepath.FromSlash(name), "testdata"):
		return true
	case path.Ext(name) == ".go":
		return imported == nil || imported[path.Dir(name)]
	case path.Ext(base) == ".MD", strings.HasPrefix(name, ".github/"), strings.HasPrefix(base, ".GIT"), strings.HasPrefix(base, ".GOLANGCI"):
		return false
	default:
		return !slices.Contains([]string{"README", "LICENSE", "NOTICE", "AUTHORS", "CHANGELOG"}, strings.TrimSuffix(base, ".TXT"))
	}
}

// Imported lists the folders of the packages that the patterns match and of all that
// those import, from the top of the repository.
func (s *Side) Imported(ctx context.Context, patterns []string, tests bool) (map[string]bool, error) {
	packages, err := s.Packages(ctx, patterns)
	if err != nil {
		return nil, err
	}
	byModule := map[*Side][]string{}
	for _, pkg := range packages {
		byModule[s.For(pkg)] = append(byModule[s.For(pkg)], pkg.arguments(tests)...)
	}
	folders := map[string]bool{}
	for m, names := range byModule {
		args := slices.Concat([]string{"list", "-e", "-deps", "-buildvcs=false", "-f={{.Dir}}"}, m.Flags)
		if tests {
			args = append(args, "-test")
		}
		out, err := proc.Run(ctx, m.tool.command(slices.Concat(args, []string{"--"}, names)...))
		if err != nil {
			return nil, err
		}
		for dir := range strings.Lines(string(out)) {
			if rel, inside := within(s.source.root, strings.TrimSpace(dir)); inside {
				folders[filepath.ToSlash(rel)] = true
			}
		}
	}
	return folders, nil
}
