package study

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/usage"
)

// keptReleases is how many releases' built-in studies stay unpacked, so that a
// few binaries can be used side by side. Each takes some 100 kB.
const keptReleases = 4

// Library finds studies: the built-in ones by name, and users' by path.
type Library struct {
	// Builtin holds twinlap's go.mod, and a folder under studies/ for each study.
	Builtin fs.FS
}

// Names lists the built-in studies, of which the starter is not one.
func (l Library) Names() (names []string) {
	files, _ := fs.Glob(l.Builtin, "studies/*/"+FileName) // it fails only on a malformed pattern
	for _, file := range files {
		if name := path.Base(path.Dir(file)); name != Starter {
			names = append(names, name)
		}
	}
	return names
}

// Open reads the study that a word names. A study in a folder of that name comes
// before a built-in one, lest edits to a copy go unmeasured.
func (l Library) Open(ctx context.Context, name string) (*File, error) {
	_, noStudyHere := os.Stat(filepath.Join(name, FileName))
	if noStudyHere != nil && slices.Contains(l.Names(), name) {
		return l.OpenBuiltin(ctx, name)
	}
	if _, err := os.Stat(name); err != nil && filepath.Base(name) == name {
		return nil, usage.Errorf("%q is neither a folder nor a built-in study; %s", name, usage.Suggest(name, l.Names()))
	}
	return Read(name)
}

// OpenBuiltin unpacks the built-in studies, if need be, and reads one.
func (l Library) OpenBuiltin(ctx context.Context, name string) (*File, error) {
	root, err := l.unpack(ctx)
	if err != nil {
		return nil, fmt.Errorf("unpack the built-in studies into the user's cache: %w", err)
	}
	// No workspace of the user's includes this module.
	return read(filepath.Join(root, "studies", name), []build.Variant{{Name: "built-in", Env: []string{"GOWORK=off"}}})
}

// unpack returns a folder whose path follows from its content, which lets Go's
// build cache serve every run after the first.
func (l Library) unpack(ctx context.Context) (string, error) {
	files, err := l.modules()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(cache, "twinlap", "studies")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(parent + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()

	// The folder may be missing, cut short by a kill, thinned by a cleaner or edited.
	root := filepath.Join(parent, files.digest())
	if found, err := readTree(os.DirFS(root)); err != nil || !maps.EqualFunc(found, files, bytes.Equal) {
		if err := os.RemoveAll(root); err != nil {
			return "", err
		}
		if err := files.write(root); err != nil {
			return "", err
		}
	}
	if err := os.Chtimes(root, time.Time{}, time.Now()); err != nil {
		return "", err
	}
	return root, keepNewest(parent, keptReleases)
}

func keepNewest(dir string, keep int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	infos := make([]fs.FileInfo, len(entries))
	for i, entry := range entries {
		if infos[i], err = entry.Info(); err != nil {
			return err
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range infos[min(keep, len(infos)):] {
		if err := os.RemoveAll(filepath.Join(dir, old.Name())); err != nil {
			return err
		}
	}
	return nil
}

// tree maps slash-separated paths to the content of the files.
type tree map[string][]byte

func readTree(root fs.FS) (tree, error) {
	files := make(tree)
	return files, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	})
}

func (t tree) digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		_, _ = fmt.Fprintf(hash, "%q %d\n%s", name, len(t[name]), t[name])
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// write fails on a file that exists.
func (t tree) write(root string) error {
	for name, content := range t {
		target := filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
