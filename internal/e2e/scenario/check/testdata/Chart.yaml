apiVersion: v2
name: controller
version: 0.11.0 # the chart
appVersion: "0.17.2"
annotations:
  artifacthub.io/changes: |
    - kind: changed
      description: "Breaking: in the app, @all: the flag is gone, which closes #1"
      links:
        - name: v0.17.2-rc.1
          url: https://github.example.com/acme/controller/releases/tag/v0.17.2-rc.1
    - kind: changed
      description: "Breaking: `replicas`: The templates no longer read this value, so setting it does nothing. If you set it, move it to `count`."
    - kind: changed
      description: Update the app to v0.17.2, which includes v0.17.2-rc.1 and v0.17.1
      links:
        - name: notes
          url: https://github.example.com/acme/controller/releases/tag/v0.17.2
    - kind: added
      description: Rename replicas to count
      links:
        - name: "#3"
          url: https://github.example.com/acme/controller/pull/3
    - kind: changed
      description: "`replicas`: Now `count`"
