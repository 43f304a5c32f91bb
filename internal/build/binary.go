package build

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// linkedBytes bounds the executables on disk: some 300 small test binaries.
	linkedBytes = 1 << 30
	// keptLinks is how many are kept whatever their size, so that the executables
	// of one round do not evict each other.
	keptLinks = 32
	// mostLinksAhead bounds memory: a large link takes a gigabyte.
	mostLinksAhead = 4
)

// Binary is a compiled program that can be linked in any number of layouts.
type Binary struct {
	builder *Builder
	id      int64
	name    string
	// dir holds what was made on the way to it.
	dir  string
	link linkCommand
	// side and target are what it was compiled from.
	side   *Side
	target Target
	code   atomic.Pointer[Code]
	// shuffled is false if one executable serves all layouts.
	shuffled bool
	linking  sync.Map // a *sync.Mutex for each layout
}

// Link returns the path of an executable whose functions are in the order that
// the layout's number stands for; layouts count from 0. Those that have not been
// asked for lately are removed and linked again, so ask before each use.
func (bin *Binary) Link(ctx context.Context, layout int) (string, error) {
	var seed int64
	if bin.shuffled {
		seed = layoutSeed(bin.builder.seed, layout)
	} else {
		layout = 0
	}
	lock, _ := bin.linking.LoadOrStore(layout, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()

	// Paths of one length put the same number of bytes on each side's first stack.
	b := bin.builder
	out := filepath.Join(b.dir, "bin", fmt.Sprintf("%05d-%06d", bin.id, layout), bin.name)
	if b.linked.use(out) {
		return out, nil
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o700); err != nil {
		return "", err
	}
	err := b.job(ctx, func() error {
		cmd := bin.link.command(out, seed)
		if layout == 0 && strings.HasSuffix(bin.name, ".test") {
			cmd.Env = append(slices.Clip(cmd.Env), probe.SymbolsEnv+"="+bin.Symbols())
		}
		_, err := proc.Run(ctx, cmd)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", bin.name, err)
	}
	return out, b.linked.add(out)
}

// Symbols is the file in which probe.Linker describes a test binary's layout 0, once that is linked.
// Go's own linker writes none.
func (bin *Binary) Symbols() string { return filepath.Join(bin.dir, "symbols") }

// LinkAll links one layout of each binary, in parallel. Cores that this leaves
// idle link the next layouts meanwhile. No work goes on after it has returned,
// even with an error.
func LinkAll(ctx context.Context, bins []*Binary, layout int) ([]string, error) {
	distinct := map[*Binary]bool{}
	for _, bin := range bins {
		distinct[bin] = true
	}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	batch := max(1, min(runtime.GOMAXPROCS(0), mostLinksAhead)/max(1, len(distinct)))
	for next := layout + 1; next%batch != 0; next++ {
		for bin := range distinct {
			// A link that fails will fail again when it is needed.
			ahead.Go(func() { _, _ = bin.Link(ctx, next) })
		}
	}

	paths := make([]string, len(bins))
	group, needed := errgroup.WithContext(ctx)
	for i, bin := range bins {
		group.Go(func() (err error) {
			paths[i], err = bin.Link(needed, layout)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return paths, nil
}

// layoutSeed is never 0, which would turn shuffling off, and stays below the
// modulus to which the linker's generator reduces its seed. Layouts 2n and 2n+1
// get seeds that differ only in the last bit, which probe.Linker makes use of.
func layoutSeed(seed int64, layout int) int64 {
	pair := 1 + rand.New(rand.NewPCG(uint64(seed), uint64(layout/2))).Int64N(math.MaxInt32/2-1)
	return 2*pair + int64(layout%2)
}

// linkCache removes the executables that were used least recently.
type linkCache struct {
	mu           sync.Mutex
	files        []linkedFile // the oldest first
	bytes, limit int64
}

type linkedFile struct {
	path string
	size int64
}

// use reports whether path exists, and if so marks it as new.
func (c *linkCache) use(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.files, func(f linkedFile) bool { return f.path == path })
	if i < 0 {
		return false
	}
	file := c.files[i]
	c.files = append(slices.Delete(c.files, i, i+1), file)
	return true
}

func (c *linkCache) add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files = append(c.files, linkedFile{path, info.Size()})
	c.bytes += info.Size()
	for c.bytes > c.limit && len(c.files) > keptLinks {
		_ = os.RemoveAll(filepath.Dir(c.files[0].path))
		c.bytes -= c.files[0].size
		c.files = c.files[1:]
	}
	return nil
}
