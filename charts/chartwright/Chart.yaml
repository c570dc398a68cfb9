apiVersion: v2
name: chartwright
description: A GitHub App that releases Helm charts
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
home: https://github.com/chartwright/chartwright
sources:
  - https://github.com/chartwright/chartwright
annotations:
  artifacthub.io/license: Apache-2.0
