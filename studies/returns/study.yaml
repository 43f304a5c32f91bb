format: 1
question: Should a function return []T or []*T?
margin: 10%

variants:
  - {name: values, path: /users-structure}
  - {name: pointers, path: /users-pointer-structure} # into one slice
  - {name: separate, path: /users-separate-pointers} # allocated one by one
  - {name: tuned, path: /users-tuned}

server:
  package: .
  port: 8888
  options:
    count: users in each response (default 10)

bench:
  - name: Build # making the users
    by: variant
    steady: true
    sweep: {count: [20, 1000]}
    explain: [count=20]
  - name: Respond # making them and writing their lines
    by: variant
    steady: true
    sweep: {count: [1, 10, 20, 50, 1000]}
    explain: []

http:
  - name: Respond
    sweep: {count: [20]}
    args: ["--count={count}"]
    connections: 125
    explain: []
