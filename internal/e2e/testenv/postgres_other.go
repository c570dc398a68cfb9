//go:build !linux

package testenv

import "os/exec"

func dropRoot(*exec.Cmd) error { return nil }
