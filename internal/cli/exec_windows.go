package cli

import (
	"os"
	"os/signal"
)

// become runs the command as a child, since Windows cannot replace a process.
func become(command, environ []string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	return runChild(command, environ, signals)
}
