version: "2"
run:
  tests: true
  relative-path-mode: gomod
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        river:
          files: ["!**/internal/store/queue/**"]
          deny:
            - pkg: github.com/riverqueue/river
              desc: only internal/store/queue knows River
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
