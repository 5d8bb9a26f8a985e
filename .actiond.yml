# Checks for this repository. `.ci/run` is the full gate.
checks:
  gofmt:
    run: |
      unformatted=$(gofmt -l bench cmd internal)
      test -z "$unformatted" || { echo "error: not formatted: $unformatted"; exit 1; }
    inputs: ["**/*.go"]
