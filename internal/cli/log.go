package cli

import (
	"io"
	"os"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/usage"
)

// openLog opens the file of --log, with os.O_TRUNC or os.O_APPEND. It goes by
// what the file holds, since an input that came through a pipe has no name.
func openLog(path string, mode int) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !holdsLog(path) {
		return nil, usage.Errorf("--log would spoil %s, which is not a log: name another file, or remove that one", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return nil, usage.Errorf("--log: %w", err)
	}
	return file, nil
}

func holdsLog(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(load.LogPrefix))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == load.LogPrefix
}
