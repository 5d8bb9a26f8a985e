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
    - forbidigo
    - gochecknoinits
    - gocritic
    - misspell
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [importas] # a linter's name
    forbidigo:
      forbid:
        - pattern: ^(os\.(Std(in|out|err)|Args|Environ|Getenv|LookupEnv|Setenv|Getwd|UserHomeDir)|fmt\.Print.*)$
          msg: a command takes this from app
    depguard:
      rules:
        river:
          files: ["!**/internal/store/queue/**"]
          deny:
            - pkg: github.com/riverqueue/river
              desc: only internal/store/queue knows River
        # A folder imports only from those before it. docs/architecture.md says what each holds.
        core:
          list-mode: lax
          files: ["**/internal/core/**", "!$test"]
          deny: &later [{pkg: actiond/internal, desc: it lies in a later folder}]
          allow: [actiond/internal/core]
        sys:
          list-mode: lax
          files: ["**/internal/sys/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys]
        logs:
          list-mode: lax
          files: ["**/internal/logs/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs]
        ecosystem:
          list-mode: lax
          files: ["**/internal/ecosystem/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem]
        diagnose:
          list-mode: lax
          files: ["**/internal/diagnose/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose]
        forge:
          list-mode: lax
          files: ["**/internal/forge/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge]
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store]
        run:
          list-mode: lax
          files: ["**/internal/run/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run]
        history:
          list-mode: lax
          files: ["**/internal/history/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run,
            actiond/internal/history]
        fix:
          list-mode: lax
          files: ["**/internal/fix/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run,
            actiond/internal/history, actiond/internal/fix]
        heal:
          list-mode: lax
          files: ["**/internal/heal/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run,
            actiond/internal/history, actiond/internal/fix, actiond/internal/heal]
        door:
          list-mode: lax
          files: ["**/internal/door/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run,
            actiond/internal/history, actiond/internal/fix, actiond/internal/heal, actiond/internal/door]
        daemon:
          list-mode: lax
          files: ["**/internal/daemon/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run,
            actiond/internal/history, actiond/internal/fix, actiond/internal/heal, actiond/internal/door,
            actiond/internal/daemon]
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny: *later
          allow: [actiond/internal/core, actiond/internal/sys, actiond/internal/logs, actiond/internal/ecosystem,
            actiond/internal/diagnose, actiond/internal/forge, actiond/internal/store, actiond/internal/run,
            actiond/internal/history, actiond/internal/fix, actiond/internal/heal, actiond/internal/door,
            actiond/internal/daemon, actiond/internal/cli]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^internal/cli/}
      - {linters: [forbidigo], path: '^internal/cli/process\.go|_test\.go'}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
