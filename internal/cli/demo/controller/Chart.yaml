apiVersion: v2
name: controller
description: A small controller, released by Chartwright's demo
type: application
version: 0.10.2 # Chartwright changes this value, and nothing around it.
appVersion: "0.17.0"
