//go:build linux

package locks_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/locks"
)

func isolate(t *testing.T) (inCache, inTemp string) {
	cache, temp := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("TMPDIR", temp)
	return filepath.Join(cache, "holdfast", "locks"), filepath.Join(temp, fmt.Sprint("holdfast-locks-", os.Getuid()))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheSameNameWaits(t *testing.T) {
	folder, _ := isolate(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var releases []func()
	for i := range 500 {
		release, err := locks.Acquire(ctx, fmt.Sprint("name", i))
		must(t, err)
		releases = append(releases, release)
	}
	brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if _, err := locks.Acquire(brief, "name7"); err == nil {
		t.Error("a lock was taken twice")
	}
	for _, release := range releases {
		release()
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}

func TestAFolderThatOthersCanWriteIsNeverUsed(t *testing.T) {
	inCache, inTemp := isolate(t)
	must(t, os.MkdirAll(inCache, 0o700))
	must(t, os.Chmod(inCache, 0o777))
	release, err := locks.Acquire(t.Context(), "name")
	must(t, err)
	if used, _ := os.ReadDir(inTemp); len(used) != 1 {
		t.Errorf("the private folder has %d locks", len(used))
	}
	release()

	must(t, os.Remove(inTemp))
	must(t, os.Symlink(t.TempDir(), inTemp))
	if _, err := locks.Acquire(t.Context(), "name"); err == nil || !strings.Contains(err.Error(), "no private folder") {
		t.Errorf("got %v", err)
	}
}

func TestASharedLogLastsWhileAnyoneHasIt(t *testing.T) {
	isolate(t)
	join := func() *locks.SharedLog {
		log, err := locks.JoinLog("run")
		must(t, err)
		return log
	}
	appends := func(log *locks.SharedLog, line, want string) {
		t.Helper()
		if lines, err := log.Append([]byte(line)); fmt.Sprintf("%s", lines) != want {
			t.Errorf("got %s, %v, want %s", lines, err, want)
		}
	}
	first := join()
	appends(first, "a", "[a]")
	second := join()
	first.Leave()
	appends(second, "b", "[a b]")
	second.Leave()
	appends(join(), "c", "[c]")
}
