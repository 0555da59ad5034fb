//go:build unix

package cli

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func stopSignals() []os.Signal {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// signalRelay prepares a child that has not started, and returns what passes a signal on to it.
//
// On a terminal the child stays in our process group, so that it can prompt and be suspended; the terminal's signals
// then reach it without us. Elsewhere it gets a group of its own, so that a signal sent to our whole group does not
// reach it twice, and we forward the signals that a terminal would send.
func signalRelay(child *exec.Cmd) func(syscall.Signal) {
	ownGroup := !hasTerminal()
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: ownGroup}
	return func(received syscall.Signal) {
		// An error means that the child has just ended.
		if received == syscall.SIGTERM {
			_ = child.Process.Signal(received) // not to the group: Terraform needs its plugins to stop cleanly
		} else if ownGroup {
			_ = syscall.Kill(-child.Process.Pid, received)
		}
	}
}

func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	terminal.Close()
	return true
}
