package execbench

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/redact"
)

const (
	// leastPatience is how long one run may take even under a short --total.
	leastPatience = time.Minute
	// Output that stays open this long after the group was killed is held by a process outside it.
	detachedAfter = 5 * time.Second
)

// run is one process of a variant.
type run struct {
	*proc.Timed
	variant *variant
	lease   *provision.Lease
	stdout  hash.Hash32
	// counts is the file into which a built program reports, if any.
	counts    string
	dbBefore  time.Duration
	patience  time.Duration
	overdue   atomic.Bool
	stopTimer func()
}

// measure is what one run has shown.
type measure struct {
	proc.Usage
	counts probe.Counts
	stdout uint32
	db     time.Duration
	hasDB  bool
}

// start runs --before and then starts the command, with env added to its side's.
func (s *subject) start(ctx context.Context, v *variant, env ...string) (r *run, err error) {
	r = &run{variant: v, stdout: crc32.NewIEEE(), patience: max(s.spec.Total, leastPatience)}
	var placeholders []string
	if v.binary != nil {
		if s.dir == "" {
			if s.dir, s.removeDir, err = proc.TempDir("", "twinlap-"); err != nil {
				return nil, err
			}
		}
		placeholders, r.counts = []string{binPlaceholder, v.path}, filepath.Join(s.dir, strconv.Itoa(v.index))
		env = append(env, probe.CountsEnv+"="+r.counts)
	}
	if r.lease, err = v.source.Lease(ctx, v.Dir, v.env, placeholders...); err != nil {
		return nil, v.fault(err)
	}
	cmd := v.command.filled(r.lease)
	cmd.Dir, cmd.Env = v.Dir, slices.Concat(v.env, []string{"PWD=" + v.Dir}, r.lease.Env, env)
	for _, pair := range v.Env {
		cmd.Env = append(cmd.Env, r.lease.Fill.Replace(pair))
	}
	r.dbBefore, _ = r.lease.DatabaseCPU()
	if r.Timed, err = startReading(cmd, v.command.input, r.stdout); err != nil {
		r.lease.Release()
		return nil, v.fault(fmt.Errorf("%s did not start: %w", v.name, err))
	}
	r.stopTimer = proc.AfterAwake(r.patience, func() {
		r.overdue.Store(true)
		r.Kill()
	})
	return r, nil
}

// startReading gives the command a file as its input, or else nothing to read.
func startReading(cmd *exec.Cmd, input string, stdout io.Writer) (*proc.Timed, error) {
	if input != "" {
		if !filepath.IsAbs(input) {
			input = filepath.Join(cmd.Dir, input)
		}
		file, err := os.Open(input)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		cmd.Stdin = file
	}
	return proc.StartTimed(cmd, stdout)
}

// finish waits for the run to end, or kills it once ctx does.
func (r *run) finish(ctx context.Context) (m measure, err error) {
	defer r.lease.Release()
	defer r.stopTimer()
	waited := time.Now()
	select {
	case <-r.Done():
	case <-ctx.Done():
		r.Kill()
	}
	m = measure{Usage: r.Usage(), stdout: r.stdout.Sum32()}
	held := min(time.Since(waited), time.Since(m.Ended)) > detachedAfter
	if r.counts != "" {
		m.counts = probe.ReadCounts(r.counts)
	}
	m.db, m.hasDB = r.lease.DatabaseCPU()
	m.db -= r.dbBefore
	if m.Lone {
		// The program itself knows a peak that is too small for the kernel's account.
		m.Peak = max(m.Peak, m.counts.Peak)
	}

	var what string
	switch {
	case ctx.Err() != nil:
		return m, ctx.Err()
	case r.overdue.Load():
		what = fmt.Sprintf("did not end within %v; if it needs longer, raise --total", r.patience)
	case r.Err() != nil:
		what = "failed: " + r.Err().Error()
	case held:
		what = "started a daemon, which twinlap can neither measure nor end; keep it in the foreground"
	default:
		return m, nil
	}
	return m, r.variant.fault(errors.New(strings.TrimSpace(r.variant.name + " " + what + "\n" + proc.Quote(redact.Known(r.Output())))))
}

// runAlone makes one whole run.
func (s *subject) runAlone(ctx context.Context, v *variant, env ...string) (measure, error) {
	r, err := s.start(ctx, v, env...)
	if err != nil {
		return measure{}, err
	}
	return r.finish(ctx)
}

func (v *variant) fault(err error) *compare.Fault { return &compare.Fault{Variant: v.index, Err: err} }
