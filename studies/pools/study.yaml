format: 1
question: Should a handler allocate its buffer, or borrow it from a sync.Pool or a bounded pool?
margin: 15%

variants:
  - {name: allocate, path: /basic-handler}
  - {name: sync-pool, path: /object-pool-handler}
  - {name: bounded, path: /bounded-pool-handler}
  - {name: tuned, path: /tuned-handler}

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
    explain: []
  - name: Handle/body=64kB
    method: POST
    body-bytes: [65536]
    explain: []
  - name: Handle/body=mixed
    method: POST
    body-bytes: [256, 1024, 256, 4096, 1024, 256, 16384, 1024, 256, 65536, 1024, 256, 4096, 1024, 256, 300000]
    explain: []
