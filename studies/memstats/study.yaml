format: 1
question: What does watching the heap cost a server?
margin: 15%

variants:
  - {name: control, path: /readMem0/} # does not look
  - {name: memstats, path: /readMem1/} # runtime.ReadMemStats
  - {name: text-profile, path: /readMem2/} # heap profile, debug=1
  - {name: proto-profile, path: /readMem3/} # heap profile, debug=0
  - {name: metrics, path: /readMem4/} # all of runtime/metrics
  - {name: tuned, path: /tuned/}

server:
  package: .
  port: 8080
  options:
    size: numbers in each response (default 1024)

bench:
  - name: Watch # each look at the heap, alone
    by: variant
    steady: true
    variants: [memstats, text-profile, proto-profile, metrics, tuned]
    margin: 25% # how long the world takes to stop varies widely
  - name: Respond # a look, and the response after it
    by: variant
    steady: true
    explain: []

http:
  - name: Respond
    variants: [control, memstats, text-profile, proto-profile, tuned]
    connections: 10
    explain: []
  - name: Bystanders # the p99 of other requests, while 50 a second look at the heap
    variants: [control, memstats, text-profile]
    bystander: /readMem0/
    args: [--size=128]
    rate: 4000
    background-rate: 50
    margin: 50%
    explain: []
