package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	barWidth = 30
	// barDelay keeps quick work from flashing a bar.
	barDelay = 300 * time.Millisecond
	barRate  = 50 * time.Millisecond
)

// progressBar draws on standard error, if that is a terminal. The zero bar is ready.
type progressBar struct {
	mu    sync.Mutex
	next  time.Time // when to draw again
	width int       // of what is on the screen
}

func (b *progressBar) show(done, total int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.next.IsZero() {
		b.next = now.Add(barDelay)
	}
	if now.Before(b.next) || !isTerminal(os.Stderr) {
		return
	}
	line := fmt.Sprintf("[%-*s] %d/%d", barWidth, strings.Repeat("=", barWidth*done/total), done, total)
	fmt.Fprintf(os.Stderr, "\r%-*s", b.width, line)
	b.next, b.width = now.Add(barRate), max(b.width, len(line))
}

func (b *progressBar) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", b.width, "")
		b.width = 0
	}
}
