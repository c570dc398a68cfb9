version: 2
project_name: chartwright

builds:
  - main: ./cmd/chartwright
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # With -buildvcs, Go records the tag that `chartwright version` prints.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

# The names hold no version, so that releases/latest/download/NAME works. deploy/action.sh relies on them.
archives:
  - name_template: "chartwright_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md]

checksum:
  name_template: checksums.txt

dockers:
  - &image
    goarch: amd64
    dockerfile: deploy/Dockerfile
    use: buildx
    image_templates: ["ghcr.io/chartwright/chartwright:{{ .Version }}-amd64"]
    build_flag_templates: [--platform=linux/amd64, --build-arg=BINARY=prebuilt, --provenance=false]
  - <<: *image
    goarch: arm64
    image_templates: ["ghcr.io/chartwright/chartwright:{{ .Version }}-arm64"]
    build_flag_templates: [--platform=linux/arm64, --build-arg=BINARY=prebuilt, --provenance=false]

docker_manifests:
  - name_template: "ghcr.io/chartwright/chartwright:{{ .Version }}"
    image_templates: &images
      - "ghcr.io/chartwright/chartwright:{{ .Version }}-amd64"
      - "ghcr.io/chartwright/chartwright:{{ .Version }}-arm64"
  - name_template: ghcr.io/chartwright/chartwright:latest
    image_templates: *images
    skip_push: auto

release:
  github: {owner: chartwright, name: chartwright}
  prerelease: auto

changelog:
  use: github-native
