package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// ErrNotInstalled says that PostgreSQL's server programs were not found.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

// binEnv names the folder of the programs, in place of a search.
const binEnv = "TWINLAP_POSTGRES_BIN"

// offPath is where packages put the server's programs when not on the PATH.
var offPath = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	`C:\Program Files\PostgreSQL\*\bin`,
}

var installCommands = map[string]string{
	"linux":   "sudo apt install postgresql",
	"darwin":  "brew install postgresql",
	"windows": "choco install postgresql",
}

// findPrograms returns the folder that holds initdb and postgres.
func findPrograms() (string, error) {
	dirs, where := searchPath(), ""
	if dir := os.Getenv(binEnv); dir != "" {
		dirs, where = []string{dir}, " in $"+binEnv
	}
	for _, dir := range dirs {
		// Some packages of the client alone have an initdb.
		_, noInitdb := exec.LookPath(filepath.Join(dir, "initdb"))
		_, noServer := exec.LookPath(filepath.Join(dir, "postgres"))
		if noInitdb == nil && noServer == nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("%w%s; install it (%s) or set DB_URL", ErrNotInstalled, where, installCommands[runtime.GOOS])
}

// searchPath is the PATH, and then the other places with the newest release first.
func searchPath() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, pattern := range offPath {
		releases, _ := filepath.Glob(pattern) // it fails only on a malformed pattern
		slices.SortFunc(releases, func(a, b string) int {
			return cmp.Compare(majorVersion(b), majorVersion(a))
		})
		dirs = append(dirs, releases...)
	}
	return dirs
}

// majorVersion reads the first number in the name of the folder above bin.
func majorVersion(bin string) (major int) {
	name := strings.TrimLeftFunc(filepath.Base(filepath.Dir(bin)), func(r rune) bool { return !unicode.IsDigit(r) })
	_, _ = fmt.Sscanf(name, "%d", &major) // a name without a number sorts last
	return major
}
