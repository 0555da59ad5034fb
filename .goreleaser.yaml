# docs/guides/releases.md describes what this makes, and TestRelease checks it.
version: 2
project_name: terraform-provider-holdfast

builds:
  - &provider
    id: provider
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    main: ./cmd/holdfast
    # As in `make build`, which gives the same bytes.
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  # An archive cannot rename an executable, so the same compiled code is linked again.
  - <<: *provider
    id: cli
    binary: holdfast

archives:
  - id: provider
    ids: [provider]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
    # Nothing but the executable: a lock file's hash covers every file, and has to match what
    # `holdfast install` writes. An empty list would bring in the README and the licence.
    files: [none*]
  - id: cli
    ids: [cli]
    name_template: "holdfast_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE]

checksum:
  ids: [provider]
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files:
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - id: provider
    artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]
  # Signing is the only place for a command that has to follow the archives.
  - id: cli
    artifacts: checksum
    signature: "holdfast_{{ .Version }}_SHA256SUMS.sig"
    cmd: sh
    args: [scripts/finish-release.sh, "{{ .Version }}", "{{ .Env.GPG_FINGERPRINT }}"]

# A development version: init passes over the usual suffix as a pre-release.
snapshot:
  version_template: "0.0.{{ .Timestamp }}"

changelog:
  disable: true

# Holdfast is not published: the files stay in dist.
release:
  disable: true
