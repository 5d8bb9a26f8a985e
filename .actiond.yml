# Checks for this repository, beside the detected ones. `.ci/run` is the full gate.
checks:
  go-test-fast: {timeout: 30m} # the first run compiles every dependency
  gofmt:
    run: |
      unformatted=$(gofmt -l bench cmd internal packaging)
      test -z "$unformatted" || { echo "error: not formatted: $unformatted"; exit 1; }
    inputs: ["**/*.go"]
