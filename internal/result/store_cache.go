package result

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// keptRuns bounds the cache. It is weeks of ordinary use, and at most a few
	// hundred megabytes if every run is a study with profiles.
	keptRuns = 100

	// folderStamp sorts by age. It is in UTC, so that it still does after the
	// clocks go back.
	folderStamp = "20060102-150405.000"
	latestFile  = "latest"
)

func cacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "twinlap", "runs"), err
}

func (f *Folder) makeInCache(run *Run) error {
	root, err := cacheDir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	prune(root)
	for at := run.Method.Started.UTC(); ; at = at.Add(time.Millisecond) {
		f.dir = filepath.Join(root, at.Format(folderStamp))
		if err = os.Mkdir(f.dir, 0o777); !errors.Is(err, os.ErrExist) {
			break
		}
	}
	if err != nil {
		return err
	}
	f.made = []string{f.dir}
	return nil
}

// cachedRuns lists the folders that twinlap made in root, newest first.
func cachedRuns(root string) []string {
	entries, _ := os.ReadDir(root) // An unreadable cache holds no runs.
	var dirs []string
	for _, entry := range slices.Backward(entries) {
		if _, err := time.Parse(folderStamp, entry.Name()); err == nil && entry.IsDir() {
			dirs = append(dirs, filepath.Join(root, entry.Name()))
		}
	}
	return dirs
}

// prune makes room for one more run. What cannot be removed now is left for
// the next run to try.
func prune(root string) {
	dirs := cachedRuns(root)
	for _, dir := range dirs[min(len(dirs), keptRuns-1):] {
		if !inUse(filepath.Join(dir, runFile)) {
			_ = os.RemoveAll(dir)
		}
	}
}

// markLatest lets Latest find runs that were saved outside the cache. Such a
// run needs no cache, so a failure here is not its failure.
func markLatest(file string) {
	if root, err := cacheDir(); err == nil && os.MkdirAll(root, 0o700) == nil {
		_ = replace(filepath.Join(root, latestFile), []byte(file))
	}
}

// Latest is the file of the run that was saved last or, if that has been
// deleted, of the newest one in the cache.
func Latest() (string, error) {
	root, err := cacheDir()
	if err != nil {
		return "", err
	}
	marked, _ := os.ReadFile(filepath.Join(root, latestFile)) // Without a mark, the cache decides.
	files := []string{string(marked)}
	for _, dir := range cachedRuns(root) {
		files = append(files, filepath.Join(dir, runFile))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Size() > 0 {
			return file, nil
		}
	}
	return "", errors.New("no run has been saved yet; name one, or try 'twinlap study returns' first")
}
