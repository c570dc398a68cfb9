version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    # The layers of docs/architecture.md: imports point from later groups to earlier ones.
    depguard:
      rules:
        decide:
          files:
            - "**/internal/{approval,bump,compat,config,depgraph,edit,fault,index,notes,progress}/**"
            - "!$test"
          deny:
            - {pkg: "os$", desc: deciding packages do no I/O}
            - {pkg: os/exec, desc: deciding packages do no I/O}
            - {pkg: net/http, desc: deciding packages do no I/O}
            - {pkg: github.com/chartwright/chartwright/internal/atomicfile, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/catalogue, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/chart, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/credentials, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/destination, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/git, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/image, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/netguard, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/render, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/store, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/verify, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/workspace, desc: a later layer}
        below-the-job:
          files:
            - "**/internal/{approval,bump,compat,config,depgraph,edit,fault,index,notes,progress}/**"
            - "**/internal/{atomicfile,catalogue,chart,credentials,destination,git,github,image,netguard,render,store,verify,workspace}/**"
            - "**/webhooks/**"
            - "!$test"
          deny:
            - {pkg: github.com/chartwright/chartwright/internal/check, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/cli, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/demo, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/doctor, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/githubsim, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/inspect, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/migrate, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/onboard, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/plan, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/proposal, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/publish, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/server, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/setup, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/source, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/status, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/upstream, desc: a later layer}
            - {pkg: github.com/chartwright/chartwright/internal/worker, desc: a later layer}
        github-client:
          files:
            - "!**/internal/github/**"
          deny:
            - {pkg: github.com/google/go-github, desc: only internal/github talks to GitHub}
            - {pkg: github.com/bradleyfalzon/ghinstallation, desc: only internal/github talks to GitHub}
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
