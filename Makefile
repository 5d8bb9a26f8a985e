RELEASE_PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
export RELEASE_PLATFORMS
# goreleaser reads neither the commit nor the tag of a clone that has no remote.
export RELEASE_COMMIT = $(shell git rev-parse HEAD)
export RELEASE_VERSION = $(patsubst v%,%,$(shell git describe --tags --exact-match --dirty 2>/dev/null))

.PHONY: build release test

build:
	CGO_ENABLED=0 go build -trimpath -buildvcs=auto -o actiond ./cmd/actiond

# Writes archives, packages, a Homebrew formula and checksums to dist/. It publishes nothing.
release:
	@command -v goreleaser >/dev/null || { echo "make release needs goreleaser (https://goreleaser.com/install)" >&2; exit 1; }
	goreleaser release --clean --snapshot

test:
	go test ./...
