version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - funlen
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    funlen:
      lines: 120
      statements: -1
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|log\.(Print|Fatal).*|os\.(Exit|Stdout|Stderr)|signal\.Notify.*)$
          msg: only internal/cli prints, exits or handles signals
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way. Each rule lists what its packages may use of
    # internal/, and all may use result, redact and usage.
    depguard:
      rules:
        study:
          list-mode: lax
          files:
            - "**/internal/study/**"
            - "**/internal/settings/**"
            - "**/internal/doctor/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/settings
            - github.com/twinlap/twinlap/internal/doctor
            - github.com/twinlap/twinlap/internal/fleet
            - github.com/twinlap/twinlap/internal/debugpages
            - github.com/twinlap/twinlap/internal/gobench
            - github.com/twinlap/twinlap/internal/httpbench
            - github.com/twinlap/twinlap/internal/execbench
            - github.com/twinlap/twinlap/internal/bisect
            - github.com/twinlap/twinlap/internal/provision
            - github.com/twinlap/twinlap/internal/postgres
            - github.com/twinlap/twinlap/internal/compare
            - github.com/twinlap/twinlap/internal/explain
            - github.com/twinlap/twinlap/internal/build
            - github.com/twinlap/twinlap/internal/probe
            - github.com/twinlap/twinlap/internal/reach
            - github.com/twinlap/twinlap/internal/load
            - github.com/twinlap/twinlap/internal/stats
            - github.com/twinlap/twinlap/internal/proc
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: &inner
            - pkg: github.com/twinlap/twinlap/internal
              desc: imports run one way; see docs/architecture.md
        subjects:
          list-mode: lax
          files:
            - "**/internal/gobench/**"
            - "**/internal/httpbench/**"
            - "**/internal/execbench/**"
            - "**/internal/provision/**"
            - "**/internal/bisect/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/debugpages
            - github.com/twinlap/twinlap/internal/provision
            - github.com/twinlap/twinlap/internal/postgres
            - github.com/twinlap/twinlap/internal/compare
            - github.com/twinlap/twinlap/internal/explain
            - github.com/twinlap/twinlap/internal/build
            - github.com/twinlap/twinlap/internal/probe
            - github.com/twinlap/twinlap/internal/reach
            - github.com/twinlap/twinlap/internal/load
            - github.com/twinlap/twinlap/internal/stats
            - github.com/twinlap/twinlap/internal/proc
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        fleet:
          list-mode: lax
          files:
            - "**/internal/fleet/**"
            - "**/internal/debugpages/**"
            - "**/internal/prometheus/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/load
            - github.com/twinlap/twinlap/internal/proc
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        compare:
          list-mode: lax
          files:
            - "**/internal/compare/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/explain
            - github.com/twinlap/twinlap/internal/stats
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        build:
          list-mode: lax
          files:
            - "**/internal/build/**"
            - "**/internal/postgres/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/probe
            - github.com/twinlap/twinlap/internal/proc
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        probe:
          list-mode: lax
          files:
            - "**/internal/probe/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/probe
            - github.com/twinlap/twinlap/internal/proc
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        load:
          list-mode: lax
          files:
            - "**/internal/load/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/load
            - github.com/twinlap/twinlap/internal/proc
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        report:
          list-mode: lax
          files:
            - "**/internal/report/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/report
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        foundations:
          list-mode: lax
          files:
            - "**/internal/stats/**"
            - "**/internal/explain/**"
            - "**/internal/proc/**"
            - "**/internal/reach/**"
            - "**/internal/result/**"
            - "**/internal/redact/**"
            - "**/internal/usage/**"
            - "!$test"
          allow:
            - github.com/twinlap/twinlap/internal/redact
            - github.com/twinlap/twinlap/internal/result
            - github.com/twinlap/twinlap/internal/usage
          deny: *inner
        studies:
          list-mode: lax
          files:
            - "${config-path}/studies/**"
            - "!$test"
          deny:
            - pkg: github.com/twinlap/twinlap/internal
              desc: a study uses only what users have
  exclusions:
    presets:
      - common-false-positives
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path: ^(main\.go|internal/(cli|probe)/|internal/fleet/natstest/server/|e2e/(browser|grpcserver)/|benchmarks/|studies/)|_test\.go$
      - linters: [funlen]
        path: _test\.go$

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/twinlap/twinlap

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
