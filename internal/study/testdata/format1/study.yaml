format: 1
question: >
  Is new faster
  than old?
margin: 5%
variants:
  - {name: old, path: /old}
  - name: new
    path: /new?n={n}
    args: [--cache]
  - {name: lazy, settings: GOGC=400 -tags=fast}
server:
  package: ./server
  args: ["--data={dir}"]
  data: seed
  ready: /health
  setup: ./login.sh
  port: 9000
  options:
    n: how many
bench:
  - name: BenchmarkDecode/v1.0
    package: ./codec
    by: impl
    variants: [old, new]
    sweep: {ratio: [1.10, 010]}
    cpu: [1, 4]
    args: [-short]
    margin: 2.5%
    metric: B/op
    explain: [ratio=010]
  - name: Query
    variants: [old, lazy]
    needs: postgres
    benchtime: 100ms
http:
  - name: Post
    variants: [new, old]
    sweep:
      n: [5, 6]
      c: [1, 64]
    args: ["--n={n}"]
    method: post
    headers: {Content-Type: application/json}
    body: |
      {"n": {n}}
    connections: "{c}"
    any-size: true
    expect-status: 200,404
  - name: Upload
    variants: [old, lazy]
    path: /old
    body-file: body.txt
    explain: []
  - name: Mix
    variants: [old, lazy]
    path: /old
    body-bytes: [1, 3]
    bystander: /other
    rate: 2000
    background-rate: 50
budget: 20s
