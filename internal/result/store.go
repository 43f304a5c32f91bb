package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	runFile = "run.json"
	// maxNameLength leaves room for a number within the 255 bytes that file
	// systems allow, and for the folder within Windows' 260.
	maxNameLength = 100
)

// Folder is where one run is saved. It only ever replaces or removes files
// that it made itself.
type Folder struct {
	dir  string
	file string
	// made lists the folders that were created for this run, outermost first.
	made []string
	// lock tells readers that the run still goes, and keeps other runs from pruning it.
	lock *flock.Flock
}

// NewFolder claims a place for run in dir, which is created if need be. Beside
// an earlier run.json the new one is run-2.json. With an empty dir, the place
// is a new folder in the user's cache.
func NewFolder(dir string, run *Run) (*Folder, error) {
	data, err := json.Marshal(run)
	if err != nil {
		return nil, err
	}
	f := &Folder{}
	if dir == "" {
		err = f.makeInCache(run)
	} else {
		err = f.makeAt(dir)
	}
	if err == nil {
		// Find takes the highest number for the last run, so a gap is not filled.
		last, _, _ := lastRun(f.dir) // A folder that cannot be listed may yet be written.
		f.file, err = createNumbered(filepath.Join(f.dir, runFile), last+1, data)
	}
	if err != nil {
		f.Remove()
		return nil, err
	}
	f.lock = flock.New(lockFile(f.file), flock.SetPermissions(0o666))
	_, _ = f.lock.TryLock() // Without locks, being among the newest still protects it.
	return f, nil
}

func (f *Folder) makeAt(dir string) (err error) {
	if f.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	for d := f.dir; d != filepath.Dir(d); d = filepath.Dir(d) {
		if _, err := os.Lstat(d); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		f.made = append([]string{d}, f.made...)
	}
	return os.MkdirAll(f.dir, 0o777)
}

// Path is the file that holds the run.
func (f *Folder) Path() string { return f.file }

// Save replaces the saved run in one step, so that a reader or a kill meets
// either the old one or the new, and makes it the latest run.
func (f *Folder) Save(run *Run) error {
	data, err := json.Marshal(run)
	if err != nil {
		return err
	}
	if err := replace(f.file, data); err != nil {
		return err
	}
	markLatest(f.file)
	return nil
}

// AddFile saves data under name, a slash-separated path within the folder, and
// returns the name that it got: awkward characters are replaced, and a name
// that is taken gains a number.
func (f *Folder) AddFile(name string, data []byte) (string, error) {
	elements := strings.Split(name, "/")
	for i, element := range elements {
		elements[i] = plainName(element)
	}
	file := filepath.Join(f.dir, filepath.Join(elements...))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return "", err
	}
	if holdsSource(name, file, data) {
		return path.Join(elements...), nil
	}
	file, err := createNumbered(file, 1, f.anchorSources(name, data))
	if err != nil {
		return "", err
	}
	elements[len(elements)-1] = filepath.Base(file)
	return path.Join(elements...), nil
}

// AddReport saves the HTML page, numbered as the run is, and returns its path.
func (f *Folder) AddReport(page []byte) (string, error) {
	number := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(f.file), "run"), ".json")
	return createNumbered(filepath.Join(f.dir, "report"+number+".html"), 1, page)
}

// Close ends the use of the folder.
func (f *Folder) Close() {
	if f.lock != nil {
		_ = f.lock.Close() // The lock ends with the process in any case.
		_ = os.Remove(f.lock.Path())
		f.lock = nil
	}
}

// lockFile is apart from the run's file, which every save replaces.
func lockFile(file string) string {
	return filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+".lock")
}

// inUse reports whether some process is still writing the run in file.
func inUse(file string) bool {
	lock := flock.New(lockFile(file), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// Remove deletes a run that measured nothing. Folders that hold anything
// else stay, since os.Remove refuses them.
func (f *Folder) Remove() {
	f.Close()
	if f.file != "" {
		_ = os.Remove(f.file)
	}
	for i := len(f.made) - 1; i >= 0; i-- {
		_ = os.Remove(f.made[i])
	}
}

// plainName makes one path element that every file system and shell accepts.
// Of a long name it keeps the end, which has the extension.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(".-=", r) {
			return r
		}
		return '_'
	}, name)
	name = name[max(0, len(name)-maxNameLength):]
	if strings.Trim(name, ".") == "" || !filepath.IsLocal(name) {
		return "_" + name
	}
	return name
}

// createNumbered writes a new file under the first free one of name.ext,
// name-2.ext, name-3.ext and so on, beginning at the given number.
func createNumbered(file string, first int, data []byte) (string, error) {
	ext := filepath.Ext(file)
	stem := strings.TrimSuffix(file, ext)
	for n := first; ; n++ {
		if n > 1 {
			file = fmt.Sprintf("%s-%d%s", stem, n, ext)
		}
		if err := create(file, data); !errors.Is(err, fs.ErrExist) {
			if err != nil {
				return "", err
			}
			return file, nil
		}
	}
}

// create writes a file that must not exist yet, whole or not at all.
func create(file string, data []byte) error {
	w, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		_ = os.Remove(file)
	}
	return err
}

func replace(file string, data []byte) error {
	draft := filepath.Join(filepath.Dir(file), fmt.Sprintf(".%s.%x", filepath.Base(file), rand.Uint64()))
	if err := create(draft, data); err != nil {
		return err
	}
	err := os.Rename(draft, file)
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
