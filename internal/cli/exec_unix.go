//go:build unix

package cli

import (
	"fmt"
	"os/exec"
	"syscall"
)

// become replaces this process with the command, and returns only if it cannot.
func become(command, environ []string) error {
	program, err := exec.LookPath(command[0])
	if err == nil {
		err = fmt.Errorf("%s: %w", command[0], syscall.Exec(program, command, environ))
	}
	return cannotRun(err)
}
