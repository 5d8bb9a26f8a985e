# `make release` builds for RELEASE_PLATFORMS, by default this machine's. goreleaser by itself builds all four.
version: 2
project_name: actiond

before:
  hooks:
    - go run ./packaging .cache/package

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ not (contains (envOrDefault "RELEASE_PLATFORMS" "linux/amd64") "linux/amd64") }}'
    main: ./cmd/actiond
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ['-s -w -X actiond/internal/sys/build.release=v{{ .Version }} -X actiond/internal/sys/build.commit={{ envOrDefault "RELEASE_COMMIT" .FullCommit }}']
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ not (contains (envOrDefault "RELEASE_PLATFORMS" "linux/arm64") "linux/arm64") }}'
  - <<: *build
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ not (contains (envOrDefault "RELEASE_PLATFORMS" "darwin/amd64") "darwin/amd64") }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ not (contains (envOrDefault "RELEASE_PLATFORMS" "darwin/arm64") "darwin/arm64") }}'

archives:
  - formats: [tar.gz]
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - docs/**/*
      - docs/*.*
      - contrib/*
      - { src: .cache/package/THIRD_PARTY_NOTICES, strip_parent: true }
      - { src: .cache/package/completions/*, dst: completions, strip_parent: true }
      - { src: .cache/package/man/*.1, dst: man, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    description: |-
      Checks the exact tree, diagnoses what fails, and proves the fix
      actiond runs a repository's tests, linters and builds in an isolated, warm
      workspace, explains local and GitHub Actions failures, and has a coding
      agent fix them.
    maintainer: The actiond authors
    license: MIT
    section: devel
    overrides:
      deb: { dependencies: ["git (>= 1:2.31)"] }
      rpm: { dependencies: ["git >= 2.31"] }
    recommends: [bubblewrap]
    contents:
      - { src: CHANGELOG.md, dst: /usr/share/doc/actiond/CHANGELOG.md }
      - { src: LICENSE, dst: /usr/share/doc/actiond/copyright }
      - { src: .cache/package/THIRD_PARTY_NOTICES, dst: /usr/share/doc/actiond/THIRD_PARTY_NOTICES }
      - { src: docs, dst: /usr/share/doc/actiond, type: tree }
      - { src: contrib/actiond.service, dst: /usr/lib/systemd/user/actiond.service }
      - { src: .cache/package/man/*.gz, dst: /usr/share/man/man1/ }
      - { src: .cache/package/completions/actiond.bash, dst: /usr/share/bash-completion/completions/actiond }
      - { src: .cache/package/completions/actiond.fish, dst: /usr/share/fish/vendor_completions.d/actiond.fish }
      - { src: .cache/package/completions/_actiond, dst: /usr/share/zsh/vendor-completions/_actiond, packager: deb }
      - { src: .cache/package/completions/_actiond, dst: /usr/share/zsh/site-functions/_actiond, packager: rpm }

# The formula is written to dist/homebrew, for whoever keeps a tap to copy. It names local
# files unless RELEASE_URL (the folder of the archives) and RELEASE_HOMEPAGE are set.
brews:
  - description: Checks the exact tree, diagnoses what fails, and proves the fix
    license: MIT
    homepage: '{{ envOrDefault "RELEASE_HOMEPAGE" (printf "file://%s/README.md" .Env.PWD) }}'
    skip_upload: true
    repository: { owner: local, name: homebrew-tap }
    url_template: '{{ envOrDefault "RELEASE_URL" (printf "file://%s/dist" .Env.PWD) }}/{{ .ArtifactName }}'
    install: |
      bin.install "actiond"
      man1.install Dir["man/*.1"]
      bash_completion.install "completions/actiond.bash" => "actiond"
      zsh_completion.install "completions/_actiond"
      fish_completion.install "completions/actiond.fish"
      doc.install "THIRD_PARTY_NOTICES", Dir["docs/*"]
    test: |
      assert_match version.to_s, shell_output("#{bin}/actiond version")

checksum:
  name_template: checksums.txt

snapshot:
  version_template: '{{ or (envOrDefault "RELEASE_VERSION" "") (printf "%s-dev.%d" (incpatch .Version) .Timestamp) }}'

changelog:
  disable: true
