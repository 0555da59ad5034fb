// Package atomicfile writes files so that no reader, and no crash, finds half of one: the content
// reaches the disk under another name, and is then renamed.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write creates or replaces the file at path in one step.
func Write(path string, content []byte, permissions fs.FileMode) error {
	draft := filepath.Join(filepath.Dir(path), ".holdfast-"+rand.Text())
	defer os.Remove(draft)
	if err := Stage(draft, content, permissions); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Stage is the first half of Write, for a caller that renames several files or a whole folder.
// It creates draft, which must not exist, and returns once the content is on disk.
func Stage(draft string, content []byte, permissions fs.FileMode) error {
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}
