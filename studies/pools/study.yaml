format: 1
question: Should a handler allocate its buffer, or borrow it from a sync.Pool or a bounded pool?
margin: 3%
budget: 45s
total: 130s

variants:
  - {name: allocate, path: /basic-handler, about: a new buffer}
  - {name: sync-pool, path: /object-pool-handler, about: keeps buffers up to 256 KiB}
  - {name: bounded, path: /bounded-pool-handler, about: a channel of 10 such buffers}
  - name: tuned
    path: /tuned-handler
    apart: true
    about: a sync.Pool for each power of two, chosen by Content-Length, so no buffer grows

server:
  package: .
  port: 8080

bench:
  - name: Handle
    by: variant
    steady: true
    sweep: {body: [1kB, 64kB, mixed]}
    explain: [body=64kB]

http:
  - name: Handle/body=1kB
    method: POST
    body-bytes: [1024]
    margin: 5%
    explain: []
  - name: Handle/body=64kB
    method: POST
    body-bytes: [65536]
    margin: 5%
    explain: []
  - name: Handle/body=mixed
    method: POST
    body-bytes: [256, 1024, 256, 4096, 1024, 256, 16384, 1024, 256, 65536, 1024, 256, 4096, 1024, 256, 300000]
    margin: 5%
    run: []
    explain: []

# A published factor holds from its square root to its square.
claims:
  - says: sync.Pool takes half the time (1,728 against 3,387 ns)
    bench: Handle/body=1kB
    variant: sync-pool
    above: 0.26x
    below: 0.71x
  - says: A bounded pool takes 56% of the time (1,892 against 3,387 ns)
    bench: Handle/body=1kB
    variant: bounded
    above: 0.31x
    below: 0.75x
  - says: sync.Pool is ahead of a bounded pool
    bench: Handle/body=1kB
    variant: sync-pool
    against: bounded
    below: 0%
  - says: A pool allocates 42% of the bytes (4,950 against 11,858)
    bench: Handle/body=1kB
    variant: sync-pool
    metric: B/op
    above: 0.17x
    below: 0.65x
  - says: A pool saves one allocation in seven (12 against 14)
    bench: Handle/body=1kB
    variant: sync-pool
    metric: allocs/op
    above: 0.73x
    below: 0.93x
