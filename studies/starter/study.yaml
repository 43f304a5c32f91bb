format: 1
question: Is strings.Builder faster than adding strings together?
margin: 5% # a smaller difference counts as the same

# The first variant is the baseline.
variants:
  - {name: plus, path: /plus}
  - {name: builder, path: /builder, about: one growing buffer}

# A main package that listens on 127.0.0.1:$PORT.
server:
  package: .
  port: 8080
  options:
    lines: lines in each response (default 100)

# BenchmarkList has sub-benchmarks named /lines=N/variant=NAME.
bench:
  - name: List
    by: variant
    sweep: {lines: [1, 100]}
    explain: [lines=100] # the cases to profile

# A case with the name of a benchmark shows whether its gain survives under load.
http:
  - name: List
    sweep: {lines: [100]}
    args: ["--lines={lines}"]
    explain: []

# The run says whether each claim holds, fails or stays open.
claims:
  - says: A builder is faster for a long list
    bench: List/lines=100
    variant: builder
    below: 0% # of change in time
