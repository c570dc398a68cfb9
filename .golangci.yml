version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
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
    # The folders of docs/architecture.md. Each imports only from those above it; tests may import any.
    depguard:
      rules:
        # Nothing on this list opens a file or a connection, starts a program or carries a context.
        decide:
          files: ["**/internal/decide/**", "!$test"]
          list-mode: strict
          allow:
            - github.com/chartwright/chartwright/internal/decide/
            - bufio$
            - bytes$
            - cmp$
            - crypto/sha256$
            - encoding
            - errors$
            - fmt$
            - hash/maphash$
            - io$
            - io/fs$
            - iter$
            - maps$
            - math
            - net/url$
            - path$
            - reflect$
            - regexp
            - runtime$
            - slices$
            - strconv$
            - strings$
            - sync$
            - text/template
            - time$
            - unicode
            - github.com/Masterminds/semver/v3$
            - github.com/agnivade/levenshtein$
            - github.com/bmatcuk/doublestar/v4$
            - github.com/hashicorp/hcl/v2
            - github.com/rogpeppe/go-internal/diff$
            - github.com/yuin/goldmark
            - go.yaml.in/yaml/
            - golang.org/x/text/
            - helm.sh/helm/v3/pkg/chart$
            - k8s.io/api/
            - k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1
            - k8s.io/apimachinery/pkg/api/
            - k8s.io/apimachinery/pkg/apis/meta/v1
            - k8s.io/apimachinery/pkg/labels$
            - k8s.io/apimachinery/pkg/runtime$
            - k8s.io/apimachinery/pkg/runtime/schema$
            - k8s.io/apimachinery/pkg/util/intstr$
            - k8s.io/apimachinery/pkg/util/json$
            - k8s.io/apimachinery/pkg/util/validation$
            - k8s.io/client-go/kubernetes/scheme$
            - sigs.k8s.io/yaml$
        world:
          files: ["**/internal/world/**", "!$test"]
          deny:
            - {pkg: github.com/chartwright/chartwright/internal/release, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/app, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/githubsim, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/cli, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/e2e, desc: a later folder}
        release:
          files: ["**/internal/release/**", "!$test"]
          deny:
            - {pkg: github.com/chartwright/chartwright/internal/app, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/githubsim, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/cli, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/e2e, desc: a later folder}
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: github.com/chartwright/chartwright/internal/githubsim, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/cli, desc: a later folder}
            - {pkg: github.com/chartwright/chartwright/internal/e2e, desc: a later folder}
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/chartwright/chartwright/internal/e2e, desc: a later folder}
        githubsim:
          files: ["**/internal/githubsim/**"]
          list-mode: lax
          allow:
            - github.com/chartwright/chartwright/internal/githubsim
            - github.com/chartwright/chartwright/internal/e2e/testenv
          deny:
            - {pkg: github.com/chartwright/chartwright/, desc: the local GitHub shares no code with the product}
        webhooks:
          files: ["**/webhooks/**", "!$test"]
          deny:
            - {pkg: github.com/chartwright/chartwright/internal/, desc: other programs import this package}
        github-client:
          # The live test plays a maintainer, and must not share the beliefs of the client that it tries.
          files: ["!**/internal/world/github/**", "!**/internal/e2e/live/**"]
          deny:
            - {pkg: github.com/google/go-github, desc: only world/github talks to GitHub}
            - {pkg: github.com/bradleyfalzon/ghinstallation, desc: only world/github talks to GitHub}
    # What the packages that decide/ may import would still let it do.
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer|Local|LoadLocation)$', msg: decide/ is given the time}
        - {pattern: '^(fmt\.(Print|Scan).*|print|println)$', msg: decide/ returns what it has to say}
        - {pattern: '^(doublestar\.FilepathGlob|template\.(Template\.)?Parse(Files|Glob))$', msg: decide/ opens no file}
  exclusions:
    presets:
      - std-error-handling
    rules:
      - {linters: [forbidigo], path-except: ^internal/decide/}
      - {linters: [forbidigo], path: _test\.go$}

formatters:
  enable:
    - gofmt
    - goimports
