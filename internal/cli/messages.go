package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
)

// say prints a message to standard error.
func (s *session) say(format string, args ...any) {
	s.bar.clear()
	fmt.Fprintln(s.ErrOrStderr(), printable(fmt.Sprintf(format, args...)))
}

// warn reports a problem that does not stop the command.
func warn(w io.Writer, err error) {
	report(w, fmt.Errorf("warning: %w", err))
}

func (s *session) warnf(format string, args ...any) {
	s.bar.clear()
	warn(s.ErrOrStderr(), fmt.Errorf(format, args...))
}

func (s *session) warn(notices ...lifecycle.Notice) {
	s.bar.clear()
	for _, notice := range notices {
		s.warnf("%s. %s", notice.Summary, strings.ReplaceAll(notice.Detail, "\n", " "))
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
