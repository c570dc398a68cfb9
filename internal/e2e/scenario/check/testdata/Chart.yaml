apiVersion: v2
name: controller
version: 0.11.0 # the chart
appVersion: "0.17.2"
annotations:
  artifacthub.io/changes: |
    - kind: changed
      description: "Breaking: replicas: The templates no longer read this value, so setting it does nothing. If you set it, see whether count takes its place. (value-removed)"
    - kind: changed
      description: "Breaking: v0.17.2-rc.1: @all: the flag is gone, which closes #1"
      links:
        - name: GitHub
          url: https://github.example.com/acme/controller/releases/tag/v0.17.2-rc.1
    - kind: changed
      description: Update the app to v0.17.2
      links:
        - name: GitHub
          url: https://github.example.com/acme/controller/releases/tag/v0.17.2
    - kind: changed
      description: Update the app to v0.17.2-rc.1
      links:
        - name: GitHub
          url: https://github.example.com/acme/controller/releases/tag/v0.17.2-rc.1
    - kind: changed
      description: Update the app to v0.17.1
      links:
        - name: GitHub
          url: https://github.example.com/acme/controller/releases/tag/v0.17.1
    - kind: added
      description: Rename replicas to count (#3)
      links:
        - name: GitHub
          url: https://github.example.com/acme/controller/pull/3
    - kind: added
      description: New value count, by default 1
    - kind: changed
      description: Value image.tag is now "v0.17.2", not "v0.17.0"
    - kind: removed
      description: Value replicas is no longer among the defaults
