format: 1
question: Should a batch of records be marshalled serially, by goroutines or by a worker pool?
margin: 15%

variants:
  - name: serial
  - name: channels # goroutines fed one record at a time
  - name: pool # github.com/panjf2000/ants
  - name: chunked # goroutines with one stretch of records each
  - name: goccy # serial, with github.com/goccy/go-json
  - name: tuned

bench:
  - name: Marshal # one worker for each CPU
    by: variant
    sweep: {records: [10, 1000, 10000]}
    benchtime: 60ms
    explain: [records=1000]
  - name: Workers # 1,000 records
    by: variant
    variants: [serial, channels, pool, chunked]
    sweep: {per-cpu: [1, 2, 5, 10]}
    benchtime: 60ms
    explain: []
