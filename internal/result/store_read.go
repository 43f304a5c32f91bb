package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRunBytes is room for over ten thousand comparisons, indented.
const maxRunBytes = 256 << 20

// Find resolves what a user named to a file: of a folder, the run that was
// saved there last.
func Find(name string) (string, error) {
	info, err := os.Stat(name)
	if err != nil {
		return name, fmt.Errorf("%w; name a saved run or its folder, or nothing for the latest", err)
	}
	if !info.IsDir() {
		return name, nil
	}
	_, file, err := lastRun(name)
	if err != nil {
		return "", err
	}
	if file == "" {
		return "", fmt.Errorf("%s holds no %s; name a folder that --out wrote, or a file that --json printed", name, runFile)
	}
	return file, nil
}

// lastRun is the run with the highest number in dir, or 0 and no file.
func lastRun(dir string) (number int, file string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if n := runNumber(entry.Name()); n > number {
			number, file = n, filepath.Join(dir, entry.Name())
		}
	}
	return number, file, err
}

// runNumber is 1 for run.json, N for run-N.json and 0 for any other name.
func runNumber(name string) int {
	if name == runFile {
		return 1
	}
	n, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "run-"), ".json"))
	if name != fmt.Sprintf("run-%d.json", n) {
		return 0
	}
	return n
}

// Read loads a saved run, or the output of --json.
func Read(file string) (*Run, error) {
	// Asked first, or a run that ends just now would seem to have been killed.
	alive := inUse(file)
	r, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	tooLarge := fmt.Errorf("%s is larger than %d MB, the limit for a saved run", file, maxRunBytes>>20)
	if info, err := r.Stat(); err == nil && info.Size() > maxRunBytes {
		return nil, tooLarge
	}
	// PowerShell's ">" writes UTF-16. The limit is for pipes, which have no size.
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxRunBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxRunBytes {
		return nil, tooLarge
	}
	run, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", file, err)
	}
	if run.Running && !alive {
		run.Running, run.Killed = false, true
	}
	return run, nil
}

func decode(data []byte) (*Run, error) {
	// Unmarshal carries on past a field of the wrong type, so the format of a
	// newer run is known even when the rest does not fit.
	var run Run
	err := json.Unmarshal(data, &run)
	switch {
	case run.Format > Format:
		return nil, fmt.Errorf("is in format %d, and this twinlap reads up to %d; install a newer twinlap", run.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("is damaged, or is not a saved run: %w", err)
	case run.Format < 1:
		return nil, errors.New(`is not a saved run: it has no "format"; name a run.json, or a file that --json printed`)
	}
	return &run, nil
}
