format: 1
question: Should a function return []T or []*T?
margin: 2%
budget: 40s
total: 100s

variants:
  - {name: values, path: /users-structure, about: "[]User"}
  - {name: pointers, path: /users-pointer-structure, about: "[]*User, pointing into one slice"}
  - {name: separate, path: /users-separate-pointers, about: "[]*User, each allocated apart"}
  - name: tuned
    path: /users-tuned
    apart: true
    about: values whose strings are all cut from one string, and a pooled buffer for the body

server:
  package: .
  port: 8888
  options:
    count: users in each response (default 10)

bench:
  - name: Respond # making the users and writing their lines
    by: variant
    steady: true
    sweep: {count: [1, 10, 20, 50, 1000]}
    run: [count=1, count=50]
    explain: [count=50]
  - name: Build # making them, and nothing else
    by: variant
    steady: true
    sweep: {count: [1, 10, 20, 50, 1000]}
    run: []
    explain: [count=20]

http:
  - name: Respond
    sweep: {count: [20]}
    args: ["--count={count}"]
    connections: 125
    margin: 5%
    explain: []

# A published difference holds from about half to twice its size.
claims:
  - says: Values are 2% faster for one user (3,107 against 3,180 ns)
    bench: Respond/count=1
    variant: pointers
    above: 1%
    below: 5%
  - says: Pointers are 5% faster for 50 users
    bench: Respond/count=50
    variant: pointers
    above: -10%
    below: -2.5%
  - says: Values serve 2% more requests (18,554 against 18,109 a second)
    http: Respond/count=20
    variant: pointers
    above: 1%
    below: 5%
  - says: Values have the better p99
    http: Respond/count=20
    variant: pointers
    metric: p99-sec
    above: 0%
