package settings

import (
	"io"
	"os"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/usage"
)

// Generator is how one machine sends its load.
type Generator struct {
	options load.Options
	log     string
}

// Declare adds the flags to s.
func (g *Generator) Declare(s *Set) {
	s.PathVar(&g.log, "log", "", "write one line for each request to `FILE`, in vegeta's JSON encoding")
	s.Var(count(&g.options.Workers, 0), "workers", "the most threads that send (default: one for each core)")
	s.BoolVar(&g.options.Portable, "portable", false, "use Go's own networking in place of epoll, as on macOS and Windows")
}

// Open opens the file of --log, if any, with os.O_TRUNC or os.O_APPEND. It refuses a file
// that holds anything but a log: comparing names would miss an input piped from that file.
func (g Generator) Open(mode int) (options load.Options, closeLog func() error, err error) {
	if g.log == "" {
		return g.options, func() error { return nil }, nil
	}
	if info, err := os.Stat(g.log); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !holdsLog(g.log) {
		return options, nil, usage.Errorf("--log would spoil %s, which is not a log: name another file, or remove that one", g.log)
	}
	file, err := os.OpenFile(g.log, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return options, nil, usage.Errorf("--log: %w", err)
	}
	g.options.Log = file
	return g.options, file.Close, nil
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
