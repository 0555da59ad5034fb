package migrate

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/atomicfile"
)

const (
	journalName = ".holdfast-migrate.json"
	// stagedSuffix ends the name of a file's new content, until that replaces it.
	stagedSuffix = ".holdfast-new"
)

// journal exists while files are being replaced. It has their old contents, so that after an
// interruption the next run can plan from those again, and replace what remains.
type journal struct {
	root  string
	Files map[string]journalEntry `json:"files"` // by path from root
}

type journalEntry struct {
	Before   []byte `json:"before"` // nil for a new file
	AfterSum []byte `json:"after_sha256"`
}

func (j *journal) path() string { return filepath.Join(j.root, journalName) }

func (j *journal) key(f *file) string {
	if relative, err := filepath.Rel(j.root, f.real); err == nil {
		return relative
	}
	return f.real
}

const startOver = "restore the configuration from version control, and delete " + journalName

func readJournal(root string) (*journal, error) {
	j := &journal{root: root, Files: map[string]journalEntry{}}
	text, err := os.ReadFile(j.path())
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	}
	if err == nil && (json.Unmarshal(text, j) != nil || j.Files == nil) {
		err = fmt.Errorf("%s, the record of an interrupted run, is damaged\nTo start again, %s", j.path(), startOver)
	}
	return j, err
}

func sum(content []byte) []byte {
	digest := sha256.Sum256(content)
	return digest[:]
}

// original returns what the file held before any interrupted run.
func (j *journal) original(f *file) ([]byte, error) {
	entry, recorded := j.Files[j.key(f)]
	switch {
	case !recorded || bytes.Equal(f.onDisk, entry.Before):
		return f.onDisk, nil
	case bytes.Equal(sum(f.onDisk), entry.AfterSum):
		return entry.Before, nil
	}
	return nil, fmt.Errorf("an earlier run was interrupted, and %s has been edited since\nUndo that edit, or %s", f.path, startOver)
}

// Write makes the changes. Every new file is on disk before the first takes its place.
func (m *Migration) Write() error { return m.write(os.Rename) }

func (m *Migration) write(replace func(staged, path string) error) error {
	defer func() {
		for _, change := range m.Changes {
			_ = os.Remove(staged(change.file.real))
		}
	}()
	if err := m.prepare(); err != nil {
		return fmt.Errorf("%w\nNo file was changed", err)
	}
	for _, change := range m.Changes {
		if err := replace(staged(change.file.real), change.file.real); err != nil {
			return fmt.Errorf("%w\nOnly some files were changed. Run the command again to finish", err)
		}
	}
	if len(m.journal.Files) == 0 {
		return nil
	}
	return os.Remove(m.journal.path())
}

func (m *Migration) prepare() error {
	if len(m.Changes) == 0 {
		return nil
	}
	for _, change := range m.Changes {
		f := change.file
		if err := stage(f.real, change.after, 0o644); err != nil {
			return err
		}
		m.journal.Files[m.journal.key(f)] = journalEntry{Before: f.src, AfterSum: sum(change.after)}
	}
	for _, change := range m.Changes {
		f := change.file
		if now, _ := os.ReadFile(f.real); !bytes.Equal(now, f.onDisk) {
			return fmt.Errorf("%s was edited during the run", f.path)
		}
	}
	text, err := json.Marshal(m.journal)
	if err == nil {
		err = stage(m.journal.path(), text, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(staged(m.journal.path()), m.journal.path())
}

// staged returns the temporary name for a file's new content. It is a hidden file, so Terraform does not read it.
func staged(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+stagedSuffix)
}

// stage writes content beside path, with the permissions of the file that is there, if one is.
func stage(path string, content []byte, permissions fs.FileMode) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists {
		permissions = old.Mode().Perm()
	}
	_ = os.Remove(staged(path)) // left by a killed run
	if err := atomicfile.Stage(staged(path), content, permissions); err != nil || !exists {
		return err
	}
	return os.Chmod(staged(path), permissions) // whatever the umask
}
