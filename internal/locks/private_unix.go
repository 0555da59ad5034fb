//go:build unix

package locks

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// private reports whether this user can write to the folder, and no other can.
func private(dir string, info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0 && unix.Access(dir, unix.W_OK) == nil
}
