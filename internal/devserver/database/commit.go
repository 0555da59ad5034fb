package database

import (
	"bytes"
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"
)

var (
	errAbandoned = errors.New("the dev server failed while it was writing: nothing was changed")
	errNoChange  = errors.New("every write was refused")
)

// write is an update that waits for a commit.
type write struct {
	fn   func(keyspace) error
	done chan error
}

// update groups the writes that arrive during one commit into the next, so that they share its fsyncs. bbolt's own
// Batch would delay a lone writer, and run the others again whenever one is refused.
func (f *file) update(fn func(keyspace) error) error {
	w := write{fn, make(chan error, 1)}
	f.mu.Lock()
	f.waiting = append(f.waiting, w)
	f.mu.Unlock()
	select {
	case err := <-w.done:
		return err
	case f.committer <- struct{}{}:
		defer func() { <-f.committer }()
		f.commitWaiting()
		return <-w.done
	}
}

// commitWaiting answers no write before the commit, not even a refused one: the reason for a
// refusal may be an earlier write in the same commit.
func (f *file) commitWaiting() {
	f.mu.Lock()
	writes := f.waiting
	f.waiting = nil
	f.mu.Unlock()

	refusals, err := make([]error, len(writes)), errAbandoned // the error that remains after a panic
	defer func() {
		for i, w := range writes {
			if err != nil && !errors.Is(err, errNoChange) {
				refusals[i] = err
			}
			w.done <- refusals[i]
		}
	}()
	err = f.db.Update(func(tx *bolt.Tx) error {
		for i, w := range writes {
			keys := &undoable{keyspace: fileKeys{tx.Bucket(dataBucket)}}
			if refusals[i] = w.fn(keys); refusals[i] != nil {
				if err := keys.undo(); err != nil {
					return err
				}
			}
		}
		if !slices.Contains(refusals, nil) {
			return errNoChange // spares the syncs
		}
		return nil
	})
}

// undoable remembers what its changes replace.
type undoable struct {
	keyspace
	replaced []entry
}

type entry struct {
	key   string
	value []byte // nil if there was none
}

func (u *undoable) put(key string, value []byte) error {
	u.remember(key)
	return u.keyspace.put(key, value)
}

func (u *undoable) delete(key string) error {
	u.remember(key)
	return u.keyspace.delete(key)
}

func (u *undoable) remember(key string) {
	u.replaced = append(u.replaced, entry{key, bytes.Clone(u.get(key))})
}

func (u *undoable) undo() (err error) {
	for _, old := range slices.Backward(u.replaced) {
		if old.value == nil {
			err = errors.Join(err, u.keyspace.delete(old.key))
		} else {
			err = errors.Join(err, u.keyspace.put(old.key, old.value))
		}
	}
	return err
}
