format: 1
question: What do text, JSON and PostgreSQL cost a server, and which libraries serve them best?
margin: 5%
budget: 45s
total: 175s

variants:
  - {name: text, path: /text}
  - {name: json, path: /json}
  - {name: sql1, path: /sql1, about: json with the time from one query}
  - {name: fasthttp-json, path: /json, args: [--http=fasthttp]}
  # Ways to answer /sql2.
  - {name: database-sql, args: [--store=database-sql], about: one select after another}
  - {name: pgx, args: [--store=pgx], about: the same through pgx's own pool}
  - {name: batch, args: [--store=batch], about: the selects in one round trip}
  - {name: fasthttp, args: [--store=pgx, --http=fasthttp], about: pgx behind fasthttp}
  - name: tuned
    args: [--store=tuned, --http=fasthttp]
    apart: true
    about: one statement for all the ids, which TechEmpower's rules forbid, behind fasthttp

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
    margin: 10% # round trips to the database vary widely
    run: []

http:
  - name: Records
    variants: [database-sql, pgx, batch, tuned]
    sweep: {queries: [1, 20, 500]}
    path: /sql2?queries={queries}
    connections: 10
    needs: postgres
    run: [queries=20]
    explain: [queries=20]
  - name: Frameworks
    variants: [pgx, fasthttp]
    path: /sql2?queries=20
    connections: 10
    needs: postgres
    run: []
    explain: []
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

# A published factor holds from its square root to its square, and "no difference" within the margin.
claims:
  - says: Text and JSON cost the same (109,000 against 107,000 requests a second)
    http: Greeting
    variant: text
    above: -5%
    below: 5%
  - says: One query makes a request 2.3 times as dear (46,000 against 107,000 a second)
    http: Clock
    variant: sql1
    above: 1.5x
    below: 5.4x
