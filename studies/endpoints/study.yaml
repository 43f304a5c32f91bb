format: 1
question: What do text, JSON and PostgreSQL cost a server, and which libraries serve them best?
margin: 15%

variants:
  - {name: text, path: /text}
  - {name: json, path: /json}
  - {name: sql1, path: /sql1}
  - {name: fasthttp-json, path: /json, args: [--http=fasthttp]}
  # Ways to answer /sql2.
  - {name: database-sql, args: [--store=database-sql]}
  - {name: pgx, args: [--store=pgx]}
  - {name: batch, args: [--store=batch]}
  - {name: fasthttp, args: [--store=pgx, --http=fasthttp]}
  - {name: tuned, args: [--store=tuned, --http=fasthttp]}

server:
  package: .
  port: 8080
  options:
    http: net/http or fasthttp (default net/http)
    store: how /sql2 reads its records; database-sql, pgx, batch or tuned (default pgx)

bench:
  - name: Records
    by: variant
    steady: true
    variants: [database-sql, pgx, batch, tuned]
    sweep: {queries: [20]}
    needs: postgres
    margin: 25% # round trips to another process vary widely

http:
  - name: Greeting
    variants: [json, text, fasthttp-json]
    any-size: true # the text is much shorter than the JSON
    connections: 10
    explain: []
  - name: Clock
    variants: [json, sql1]
    connections: 10
    needs: postgres
    explain: []
  - name: Records
    variants: [database-sql, pgx, batch, fasthttp, tuned]
    sweep: {queries: [20]}
    path: /sql2?queries={queries}
    connections: 10
    needs: postgres
    explain: []
