format: 1
question: Should a batch of records be marshalled serially, by goroutines or by a worker pool?
margin: 3%
budget: 40s
total: 80s

variants:
  - {name: serial, about: encoding/json in a loop}
  - {name: channels, about: goroutines fed one record at a time}
  - {name: pool, about: a long-lived ants pool}
  - {name: chunked, about: goroutines with one stretch each}
  - {name: goccy, apart: true, about: the serial loop with github.com/goccy/go-json}
  - name: tuned
    apart: true
    about: an encoder written for the type, one allocation for each 24 KiB, and chunks for a large batch

bench:
  - name: Marshal # five workers for each CPU
    by: variant
    sweep: {records: [10, 1000, 10000]}
    benchtime: 60ms
    run: [records=10, records=1000]
    explain: [records=1000]
  - name: Workers # 1,000 records
    by: variant
    variants: [serial, channels, pool, chunked]
    sweep: {per-cpu: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    benchtime: 60ms
    run: [per-cpu=1, per-cpu=4, per-cpu=10]
    explain: []

# A published factor holds from its square root to its square.
claims:
  - says: Goroutines save a quarter at best (2.82 against 3.78 ms)
    bench: Workers/per-cpu=10
    variant: channels
    above: 0.56x
    below: 0.86x
  - says: A pool saves 9% at best (3.44 against 3.78 ms)
    bench: Workers/per-cpu=10
    variant: pool
    above: 0.83x
    below: 0.95x
