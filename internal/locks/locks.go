// Package locks coordinates one user's holdfast processes on one machine, through files that only that user can write.
package locks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const poll = 5 * time.Millisecond

// Acquire waits until no other process or goroutine has the named lock, and takes it.
func Acquire(ctx context.Context, name string) (release func(), _ error) {
	path, err := pathOf(name)
	if err != nil {
		return nil, err
	}
	for {
		lock := flock.New(path)
		if _, err := lock.TryLockContext(ctx, poll); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		// Each holder removes the file, so the one just locked may no longer be the one at the path.
		locked, _ := lock.Stat()
		if current, _ := os.Stat(path); os.SameFile(locked, current) {
			return func() {
				_ = os.Remove(path) // Windows refuses, and the file is then used again
				_ = lock.Unlock()
			}, nil
		}
		_ = lock.Unlock()
	}
}

func pathOf(name string) (string, error) {
	dir, err := folder()
	return filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(name)))), err
}

// folder is in the user's cache, or in the temporary folder for a user who has no writable home.
func folder() (string, error) {
	cache, inCache := os.UserCacheDir()
	if inCache == nil {
		dir := filepath.Join(cache, "holdfast", "locks")
		if inCache = makePrivate(dir); inCache == nil {
			return dir, nil
		}
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprint("holdfast-locks-", os.Getuid()))
	if inTemp := makePrivate(dir); inTemp != nil {
		return "", fmt.Errorf("there is no private folder for locks: %v; %v\nSet HOME or TMPDIR to a folder of your own", inCache, inTemp) //nolint:errorlint // one error, on one line
	}
	return dir, nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || !private(dir, info)) {
		err = errors.New(dir + " is a link, is not this user's, or is writable by others")
	}
	return err
}
