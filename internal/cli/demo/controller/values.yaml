replicas: 1

image:
  repository: registry.example.com/acme/controller
  # A pin: it follows the controller's releases.
  tag: v0.17.0
