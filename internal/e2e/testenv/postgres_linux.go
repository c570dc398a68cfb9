package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// dropRoot runs cmd as nobody if need be, since Postgres refuses root. It also
// ends cmd with the tests, should they panic.
func dropRoot(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(cmd.Dir, nobody, nobody)
}
