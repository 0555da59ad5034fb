package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

const (
	// longestLine is where term.Terminal starts to drop what is typed.
	longestLine = 4096
	// pasteTime is long enough for the rest of a paste to arrive.
	pasteTime = 300 * time.Millisecond
)

// promptValue asks twice, without echo. That also catches a paste of several lines, whose rest it then
// swallows so that the shell neither shows nor runs it.
func promptValue(address store.Address) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }()
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "")

	var again string
	value, err := terminal.ReadPassword("Value for " + printable(address.String()) + ": ")
	if err == nil {
		again, err = terminal.ReadPassword("Once more: ")
	}
	if err != nil {
		return "", errors.New("no value was given, and nothing was written")
	}
	if value != again || utf8.RuneCountInString(value) >= longestLine {
		go func() { _, _ = io.Copy(io.Discard, os.Stdin) }()
		time.Sleep(pasteTime)
		return "", errors.New("the two entries differ or are too long, and nothing was written\nThe prompt takes one line. For more, use --file or a pipe")
	}
	return value, nil
}

// confirm asks at the terminal. Where there is none, the answer has to come as --yes.
func (s *session) confirm(question string) error {
	if !isTerminal(os.Stdin) {
		return errors.New("this needs confirmation, and there is no terminal to ask at\nTo go ahead, add --yes")
	}
	s.bar.clear()
	fmt.Fprint(s.ErrOrStderr(), printable(question), " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted")
	}
	return nil
}
