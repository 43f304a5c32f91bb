package marshal

import (
	"context"
	"encoding/json"
	"sync"

	goccy "github.com/goccy/go-json"
	"github.com/panjf2000/ants/v2"
)

// Func is what every variant offers. It returns the JSON of each record, in
// order and the caller's to keep. When a record cannot be encoded, or ctx ends,
// it returns only the error. No work goes on after it has returned.
type Func func(ctx context.Context, records []Record) ([][]byte, error)

// Serial encodes one record after another with encoding/json.
func Serial(ctx context.Context, records []Record) ([][]byte, error) {
	return inChunks(ctx, records, 1, each(json.Marshal))
}

// Goccy is Serial with a faster encoder, github.com/goccy/go-json.
func Goccy(ctx context.Context, records []Record) ([][]byte, error) {
	return inChunks(ctx, records, 1, each(goccy.Marshal))
}

// Chunked gives each worker one stretch of the records, so the workers need not
// talk to anyone until they are done.
func Chunked(workers int) Func {
	return func(ctx context.Context, records []Record) ([][]byte, error) {
		return inChunks(ctx, records, workers, each(json.Marshal))
	}
}

// Channels starts workers for each call, and hands them the records one by one.
func Channels(workers int) Func {
	return func(ctx context.Context, records []Record) ([][]byte, error) {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)

		out := make([][]byte, len(records))
		jobs := make(chan int, workers)
		var running sync.WaitGroup
		for range workers {
			running.Go(func() {
				// A worker drains jobs even after a failure, so no send blocks for good.
				for i := range jobs {
					var err error
					if out[i], err = json.Marshal(&records[i]); err != nil {
						fail(err)
					}
				}
			})
		}
		for i := 0; i < len(records) && ctx.Err() == nil; i++ {
			jobs <- i
		}
		close(jobs)
		running.Wait()
		return outcome(ctx, out)
	}
}

// Pooled hands the records one by one to a pool, which is made once and serves
// every call.
func Pooled(pool *ants.Pool) Func {
	return func(ctx context.Context, records []Record) ([][]byte, error) {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)

		out := make([][]byte, len(records))
		var running sync.WaitGroup
		for i := 0; i < len(records) && ctx.Err() == nil; i++ {
			running.Add(1)
			err := pool.Submit(func() {
				defer running.Done()
				var err error
				if out[i], err = json.Marshal(&records[i]); err != nil {
					fail(err)
				}
			})
			if err != nil {
				running.Done()
				fail(err)
			}
		}
		running.Wait()
		return outcome(ctx, out)
	}
}

// A chunkEncoder fills out with the JSON of records, which is as long.
type chunkEncoder func(ctx context.Context, records []Record, out [][]byte) error

// each encodes a chunk with a library's Marshal function.
func each(marshal func(any) ([]byte, error)) chunkEncoder {
	return func(ctx context.Context, records []Record, out [][]byte) (err error) {
		for i := range records {
			if err = ctx.Err(); err != nil {
				return err
			}
			if out[i], err = marshal(&records[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// inChunks splits the records evenly and encodes the chunks at the same time.
// The caller takes the last itself, so a single chunk starts no goroutine.
func inChunks(ctx context.Context, records []Record, chunks int, encode chunkEncoder) ([][]byte, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	out := make([][]byte, len(records))
	work := func(chunk int) {
		from, to := len(records)*chunk/chunks, len(records)*(chunk+1)/chunks
		if err := encode(ctx, records[from:to], out[from:to]); err != nil {
			fail(err)
		}
	}
	var running sync.WaitGroup
	for chunk := range chunks - 1 {
		running.Go(func() { work(chunk) })
	}
	work(chunks - 1)
	running.Wait()
	return outcome(ctx, out)
}

// outcome is out, unless a worker failed or the caller gave up.
func outcome(ctx context.Context, out [][]byte) ([][]byte, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return out, nil
}
