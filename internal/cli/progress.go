package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	barWidth = 30
	// barDelay keeps quick work from flashing a bar.
	barDelay = 300 * time.Millisecond
	// barStall is how long the bar must stand still before a wait is shown in its place.
	barStall = time.Second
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
	if now.Before(b.next) {
		return
	}
	b.draw(fmt.Sprintf("[%-*s] %d/%d", barWidth, strings.Repeat("=", barWidth*done/total), done, total))
	b.next = now.Add(barRate)
}

// showWait says what the command is waiting for, unless the bar has just moved.
func (b *progressBar) showWait(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.next) > barStall {
		b.draw(line)
	}
}

func (b *progressBar) draw(line string) {
	columns, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil { // it is no terminal
		return
	}
	line = fmt.Sprintf("%.*s", cmp.Or(columns, 80)-1, line)
	fmt.Fprintf(os.Stderr, "\r%-*s", b.width, line)
	b.width = max(b.width, len(line))
}

func (b *progressBar) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", b.width, "")
		b.width = 0
	}
}
