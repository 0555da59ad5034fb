package cli

import (
	"context"
	"log/slog"
)

// logHandler prints the whole log with --verbose. Otherwise a terminal shows what the command is waiting for.
func (s *session) logHandler() slog.Handler {
	if s.verbose {
		return slog.NewTextHandler(s.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelDebug})
	}
	return waitHandler{slog.DiscardHandler, &s.bar}
}

// waitHandler shows waits and retries, which are logged at the level Info, on the line of the progress bar.
type waitHandler struct {
	slog.Handler

	bar *progressBar
}

func (waitHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h waitHandler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	record.Attrs(func(subject slog.Attr) bool {
		line += ": " + subject.Value.String()
		return false
	})
	h.bar.showWait(printable(line))
	return nil
}
