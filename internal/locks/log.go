package locks

import (
	"bytes"
	"context"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// joinLimit bounds the wait for another process that is joining or leaving.
const joinLimit = 10 * time.Second

// SharedLog is a file of lines that processes append to while they run at the same time. It starts empty
// whenever none of them is running. It is not safe for concurrent use within a process.
type SharedLog struct {
	name   string
	member *flock.Flock // shared by all who have joined
	file   *os.File
	read   int64
}

// JoinLog opens the log of this name.
func JoinLog(name string) (*SharedLog, error) {
	path, err := pathOf(name)
	if err != nil {
		return nil, err
	}
	l := &SharedLog{name: name, member: flock.New(path + ".members")}
	err = l.exclusively(func() (err error) {
		if l.alone() {
			_ = os.Remove(path + ".log") // left by a process that was killed
		}
		if l.file, err = os.OpenFile(path+".log", os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600); err != nil {
			return err
		}
		return l.member.RLock()
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Append adds a line, and returns those that any process has added since the last call, ending with this
// one or a later one. Of two processes that append at once, at least one sees both lines.
func (l *SharedLog) Append(line []byte) ([][]byte, error) {
	if _, err := l.file.Write(append(line, '\n')); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.NewSectionReader(l.file, l.read, 1<<62))
	if err != nil {
		return nil, err
	}
	end := bytes.LastIndexByte(text, '\n') // a later line may be half written
	l.read += int64(end + 1)
	return bytes.Split(text[:max(end, 0)], []byte("\n")), nil
}

// Leave closes the log. The last to leave removes it.
func (l *SharedLog) Leave() {
	_ = l.exclusively(func() error {
		_, _ = l.file.Close(), l.member.Unlock()
		if l.alone() {
			_, _ = os.Remove(l.file.Name()), os.Remove(l.member.Path())
		}
		return nil
	})
}

func (l *SharedLog) alone() bool {
	alone, _ := l.member.TryLock()
	_ = l.member.Unlock()
	return alone
}

func (l *SharedLog) exclusively(do func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), joinLimit)
	defer cancel()
	release, err := Acquire(ctx, l.name)
	if err != nil {
		return err
	}
	defer release()
	return do()
}
