package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/load/transport"
	"github.com/twinlap/twinlap/internal/proc"
)

// Options say how this machine sends a plan.
type Options struct {
	// Workers is the most event loops; the default is one for each core.
	Workers int
	// CPUs are the cores to which workers are pinned, where the system can.
	CPUs []int
	// Portable selects the transport that other systems use, even on Linux.
	Portable bool
	// Log receives one line for each request, in vegeta's JSON encoding.
	Log io.Writer
	// LogName tells apart the runs in one log, each of which counts from 0.
	LogName string
	// ContentTypes fills Tally.ContentTypes.
	ContentTypes bool
	// Counter, if set, is shared with other generators.
	Counter *Counter

	// Tests replace these, for what cannot be arranged on one machine.
	lookup   func(ctx context.Context, host string) ([]net.IPAddr, error)
	wrapLoop func(transport.Loop) transport.Loop
}

// Generator sends one plan's requests, and keeps its connections open between
// calls. It serves one call at a time, and uses no CPU between them.
type Generator struct {
	program *program
	workers []*worker
	log     *requestLog
	counter *Counter
	base    int64 // requests scheduled by earlier calls
	merged  Snapshot
}

// cores is how many the process may use. It raises GOMAXPROCS by one: without an idle P,
// the runtime's sysmon wakes every 20 µs to take the P of a worker that is in a system call.
var cores = sync.OnceValue(func() int {
	n := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(n + 1)
	return n
})

// New checks the plan, resolves its hosts and opens its connections. A server
// that cannot be reached is no error here: its requests fail, and say why.
func New(ctx context.Context, plan Plan, options Options) (*Generator, error) {
	p, err := plan.program(options.Log != nil)
	if err != nil {
		return nil, err
	}
	workers := p.workerCount(cmp.Or(options.Workers, len(options.CPUs), cores()))
	sockets := 0
	for _, o := range p.dialled() {
		sockets += o.connections
	}
	// Each worker has three descriptors; the rest are the runtime's and our own files.
	if need, limit := uint64(sockets+3*workers+16), fileLimit(); need > limit {
		return nil, fmt.Errorf("this client cannot open %d connections: they need %d open files, and its limit is %d; raise it with 'ulimit -n %[2]d' or lower -c",
			sockets, need, limit)
	}
	if options.lookup == nil {
		options.lookup = net.DefaultResolver.LookupIPAddr
	}
	if err := p.resolve(ctx, options.lookup); err != nil {
		return nil, err
	}

	g := &Generator{program: p, counter: options.Counter}
	if options.Log != nil {
		g.log = newRequestLog(options.Log, options.LogName)
	}
	for i := range workers {
		if err := g.addWorker(i, workers, options); err != nil {
			g.Close()
			return nil, err
		}
	}
	var cancelled atomic.Bool
	stop := g.onCancel(ctx, &cancelled)
	g.each(func(w *worker) { w.connect(&cancelled) })
	stop()
	return g, nil
}

func (p *program) workerCount(most int) int {
	for _, o := range p.origins {
		most = min(most, o.connections)
	}
	if peak := max(p.Rate.From, p.Rate.To) / float64(max(p.Part.Of, 1)); peak > 0 {
		// In an open loop a request can only use its own worker's connections,
		// so workers are few, and each has enough to absorb a slow response.
		const ratePerWorker, connsPerWorker = 5000, 8
		most = min(most, int(math.Ceil(peak/ratePerWorker)), p.Connections/len(p.origins)/connsPerWorker)
	}
	return max(most, 1)
}

func (g *Generator) addWorker(index, workers int, options Options) (err error) {
	// If the collector is held up for this many ticks, workers wait for it.
	const backlog = 64
	w := &worker{
		program: g.program, index: index, stride: int64(workers), log: g.log,
		tasks: make(chan func()), full: make(chan *Snapshot, backlog), empty: make(chan *Snapshot, 2),
	}
	if options.Portable {
		w.loop = transport.NewPortable()
	} else if w.loop, err = transport.New(); err != nil {
		return err
	}
	if options.wrapLoop != nil {
		w.loop = options.wrapLoop(w.loop)
	}
	if options.ContentTypes || g.program.Stream {
		w.types = media.NewTable()
	}
	w.tls.Loop = w.loop
	w.use(new(Snapshot))
	for _, o := range g.program.dialled() {
		l := &lane{w: w, origin: o, goodAddr: -1}
		for i := index; i < o.connections; i += workers {
			l.conns = append(l.conns, &conn{w: w, lane: l, addr: index + len(l.conns)})
		}
		l.free = make([]*conn, len(l.conns))
		for _, c := range l.conns {
			l.offer(c)
		}
		w.dialled = append(w.dialled, l)
	}
	if w.lanes = w.dialled[:len(g.program.origins)]; g.program.route != nil {
		w.addUsers()
	}
	g.workers = append(g.workers, w)
	go func() {
		if len(options.CPUs) > 0 {
			runtime.LockOSThread()           // for good: the thread ends with the worker
			_ = proc.PinThread(options.CPUs) // where that fails, results are only noisier
		}
		for task := range w.tasks {
			task()
		}
	}()
	return nil
}

// each runs task on every worker's goroutine, and waits for them all.
func (g *Generator) each(task func(*worker)) {
	var done sync.WaitGroup
	for _, w := range g.workers {
		done.Add(1)
		w.tasks <- func() {
			defer done.Done()
			task(w)
		}
	}
	done.Wait()
}

// onCancel sets flag and wakes the workers if ctx ends before stop is called.
func (g *Generator) onCancel(ctx context.Context, flag *atomic.Bool) (stop func()) {
	flag.Store(ctx.Err() != nil)
	woken := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		flag.Store(true)
		for _, w := range g.workers {
			w.loop.Wake()
		}
		close(woken)
	})
	return func() {
		if !prevent() {
			<-woken // or Wake could meet a closed loop
		}
	}
}

// Close closes the connections and ends the workers.
func (g *Generator) Close() {
	g.each(func(w *worker) {
		for c := range w.conns {
			c.hangUp()
		}
		w.loop.Close()
	})
	for _, w := range g.workers {
		close(w.tasks)
	}
	g.workers = nil
}
