format: 1
question: What does watching the heap cost a server?
margin: 5%
budget: 45s
total: 150s

variants:
  - {name: control, path: /readMem0/, about: does not look}
  - {name: memstats, path: /readMem1/, about: runtime.ReadMemStats}
  - {name: text-profile, path: /readMem2/, about: the heap profile with debug=1}
  - {name: proto-profile, path: /readMem3/, about: the heap profile with debug=0}
  - {name: metrics, path: /readMem4/, about: all of runtime/metrics}
  - name: tuned
    path: /tuned/
    apart: true
    about: only five of runtime/metrics, and a bucket sort and pooled buffers for the response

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
    margin: 3%
  - name: Respond # a look, and the response after it
    by: variant
    steady: true
    margin: 3%
    run: []
    explain: []

http:
  # Other requests, while a second stream looks at the heap. A percentile moves only if
  # enough of them meet a pause, so the looks are frequent and the median is read.
  - name: Bystanders
    variants: [control, memstats, metrics]
    bystander: /readMem0/
    args: [--size=16]
    rate: 4000
    background-rate: 4000
    metric: p50-sec
    explain: []
  - name: Alone # requests never overlap
    variants: [control, memstats, text-profile]
    connections: 1
    explain: []
  - name: Respond
    variants: [control, memstats, metrics, tuned]
    connections: 10
    run: []
    explain: []
  - name: BystanderTail # rare looks, and the p99
    variants: [control, memstats, text-profile]
    bystander: /readMem0/
    args: [--size=128]
    rate: 4000
    background-rate: 50
    margin: 25% # tail latency varies widely
    run: []
    explain: []
  - name: Trickle # the published load
    rate: 50
    metric: p50-sec
    run: []
    explain: []

# A published factor holds from its square root to its square, and "no difference" within the margin.
claims:
  - says: ReadMemStats costs a request nothing (1.12 against 1.13 ms)
    http: Alone
    variant: memstats
    above: -5%
    below: 5%
  - says: The text profile makes a request 13 times as long (14.2 against 1.13 ms)
    http: Alone
    variant: text-profile
    above: 3.5x
    below: 158x
  - says: Unlike ReadMemStats, the text profile does not stop the world
    bench: Watch
    variant: text-profile
    metric: world-stops/op
    below: -99%
