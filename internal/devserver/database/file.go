package database

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	formatVersion = 1
	fileMode      = 0o600
	lockTimeout   = 250 * time.Millisecond
)

var (
	metaBucket = []byte("holdfast")
	formatKey  = []byte("format")
	dataBucket = []byte("data")
)

// file is the engine on bbolt, which syncs each write before it returns.
type file struct {
	db        *bolt.DB
	committer chan struct{} // full while a commit runs
	mu        sync.Mutex
	waiting   []write
}

func openFile(path string) (*file, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if err := inspect(path, info.Size()); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the database: %w", err)
	}
	db, err := openBolt(path, bolt.Options{})
	if err != nil {
		return nil, err
	}
	// The file may have been there already, with a wider mode.
	if err := errors.Join(os.Chmod(path, fileMode), db.Update(initialize)); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot prepare the database %s: %w", path, err), db.Close())
	}
	return &file{db: db, committer: make(chan struct{}, 1)}, nil
}

func openBolt(path string, options bolt.Options) (*bolt.DB, error) {
	options.Timeout = lockTimeout
	db, err := bolt.Open(path, fileMode, &options)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("the database %s is in use: stop the other `holdfast dev`, or choose another file", path)
	case errors.As(err, new(syscall.Errno)):
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", foreign(path), err)
	}
	return db, nil
}

// inspect checks an existing file read-only. Opening it for writing could change another
// program's file, and crashes on one that is cut short or damaged.
func inspect(path string, size int64) error {
	if err := read(path, bolt.Options{}, func(tx *bolt.Tx) error { return checkFormat(tx, path, size) }); err != nil {
		return err
	}
	return read(path, bolt.Options{PreLoadFreelist: true}, func(tx *bolt.Tx) error {
		if data := tx.Bucket(dataBucket); data != nil {
			data.Stats() // visits every page
		}
		return nil
	})
}

// read runs fn on the file, read-only. It turns bbolt's panic on a damaged page into an error.
func read(path string, options bolt.Options, fn func(*bolt.Tx) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("the database %s is damaged: restore it from a copy, or choose another file", path)
		}
	}()
	options.ReadOnly = true
	db, err := openBolt(path, options)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(fn)
}

func checkFormat(tx *bolt.Tx, path string, size int64) error {
	if tx.Size() > size {
		return fmt.Errorf("the database %s is cut short: restore it from a copy, or choose another file", path)
	}
	if first, _ := tx.Cursor().First(); first == nil {
		return nil // never initialized
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return foreign(path)
	}
	switch version, _ := strconv.Atoi(string(meta.Get(formatKey))); {
	case version > formatVersion:
		return fmt.Errorf("the database %s has format %d, and this holdfast reads up to format %d: upgrade holdfast, or choose another file", path, version, formatVersion)
	case version < 1 || tx.Bucket(dataBucket) == nil:
		return foreign(path)
	}
	return nil
}

func initialize(tx *bolt.Tx) error {
	if tx.Bucket(metaBucket) != nil {
		return nil
	}
	meta, err := tx.CreateBucket(metaBucket)
	if err != nil {
		return err
	}
	if _, err := tx.CreateBucket(dataBucket); err != nil {
		return err
	}
	return meta.Put(formatKey, []byte(strconv.Itoa(formatVersion)))
}

func foreign(path string) error {
	return fmt.Errorf("%s is not a holdfast dev database, and was left as it is: choose another file", path)
}

func (f *file) view(fn func(keyspace) error) error {
	return f.db.View(func(tx *bolt.Tx) error { return fn(fileKeys{tx.Bucket(dataBucket)}) })
}

func (f *file) close() error { return f.db.Close() }

type fileKeys struct{ bucket *bolt.Bucket }

func (k fileKeys) get(key string) []byte { return k.bucket.Get([]byte(key)) }

func (k fileKeys) put(key string, value []byte) error { return k.bucket.Put([]byte(key), value) }

func (k fileKeys) delete(key string) error { return k.bucket.Delete([]byte(key)) }

func (k fileKeys) scan(from string, order Order) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		cursor := k.bucket.Cursor()
		step := cursor.Next
		key, value := cursor.Seek([]byte(from))
		if order == Descending {
			step = cursor.Prev
			if key == nil {
				key, value = cursor.Last()
			} else if string(key) != from {
				key, value = cursor.Prev()
			}
		}
		for key != nil && yield(string(key), value) {
			key, value = step()
		}
	}
}
