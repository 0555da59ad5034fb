package database

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onEachEngine(t *testing.T, test func(*testing.T, *DB)) {
	for name, path := range map[string]string{"memory": "", "file": filepath.Join(t.TempDir(), "dev.db")} {
		t.Run(name, func(t *testing.T) {
			db, err := Open(path)
			check(t, err)
			test(t, db)
			check(t, db.Close())
		})
	}
}

func TestScan(t *testing.T) {
	onEachEngine(t, func(t *testing.T, db *DB) {
		check(t, db.Update(func(tx *Tx) error {
			for _, key := range []string{"a", "b1", "b2", "b3", "c", "d1", "d2"} {
				NewTable[int](tx, "t").Put(key, new(1))
				NewTable[int](tx, "s").Put(key, new(1))
			}
			NewTable[int](tx, "t").DeleteAll("d")
			return nil
		}))
		for _, test := range []struct {
			prefix, after string
			order         Order
			want          string
		}{
			{"", "", Ascending, "a b1 b2 b3 c"},
			{"", "", Descending, "c b3 b2 b1 a"},
			{"b", "", Descending, "b3 b2 b1"},
			{"b", "b1", Ascending, "b2 b3"},
			{"b", "b3", Descending, "b2 b1"},
			{"b", "b25", Ascending, "b3"},
			{"b", "b25", Descending, "b2 b1"},
			{"d", "", Ascending, ""},
		} {
			var keys []string
			check(t, db.View(func(tx *Tx) error {
				for key := range NewTable[int](tx, "t").Scan(test.prefix, test.after, test.order) {
					keys = append(keys, key)
				}
				return nil
			}))
			if !slices.Equal(keys, strings.Fields(test.want)) {
				t.Errorf("%+v: got %v", test, keys)
			}
		}
	})
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, db *DB) {
		for _, want := range []string{"refused", "damaged"} {
			err := db.Update(func(tx *Tx) error {
				NewTable[int](tx, "t").Put("a", new(1))
				if want == "refused" {
					return errors.New("refused")
				}
				NewTable[string](tx, "t").Get("a") // not a string
				return nil
			})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
			check(t, db.View(func(tx *Tx) error {
				if NewTable[int](tx, "t").Get("a") != nil {
					t.Errorf("%s: the write was kept", want)
				}
				return nil
			}))
		}
	})
}

// together runs the updates in one commit, in order, and returns their errors.
func together(t *testing.T, db *DB, updates ...func(Table[int]) error) []error {
	t.Helper()
	f := db.engine.(*file)
	var writes []write
	for _, update := range updates {
		writes = append(writes, write{transaction(func(tx *Tx) error { return update(NewTable[int](tx, "t")) }), make(chan error, 1)})
	}
	f.waiting = writes
	func() {
		defer func() { _ = recover() }() // as net/http does
		f.commitWaiting()
	}()
	var errs []error
	for _, w := range writes {
		errs = append(errs, <-w.done)
	}
	return errs
}

func TestWritesThatShareACommit(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "dev.db"))
	check(t, err)
	defer db.Close()
	refused := errors.New("refused")
	put := func(key string, n int) func(Table[int]) error {
		return func(table Table[int]) error { table.Put(key, &n); return nil }
	}
	errs := together(t, db, put("a", 1), put("b", 2), func(table Table[int]) error {
		table.Put("a", new(3))
		table.Put("a", new(4))
		table.Delete("b")
		table.Put("c", new(5))
		return refused
	}, put("d", 6))
	if want := []error{nil, nil, refused, nil}; !slices.Equal(errs, want) {
		t.Errorf("with a refusal: got %v, want %v", errs, want)
	}
	errs = together(t, db, put("a", 7), func(Table[int]) error { panic("a fault") }, put("e", 8))
	if want := []error{errAbandoned, errAbandoned, errAbandoned}; !slices.Equal(errs, want) {
		t.Errorf("with a panic: got %v, want %v", errs, want)
	}
	stored := map[string]int{}
	check(t, db.View(func(tx *Tx) error {
		for key, n := range NewTable[int](tx, "t").Scan("", "", Ascending) {
			stored[key] = *n
		}
		return nil
	}))
	if want := map[string]int{"a": 1, "b": 2, "d": 6}; !maps.Equal(stored, want) {
		t.Errorf("got %v, want %v", stored, want)
	}
}

func TestTheFileIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	path := filepath.Join(t.TempDir(), "dev.db")
	for range 2 { // new, then opened up by its owner
		db, err := Open(path)
		check(t, err)
		check(t, db.Close())
		info, err := os.Stat(path)
		check(t, err)
		if info.Mode() != 0o600 {
			t.Errorf("the mode is %v", info.Mode())
		}
		check(t, os.Chmod(path, 0o644))
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	boltFile := func(bucket, format string) []byte {
		path := filepath.Join(t.TempDir(), "other.db")
		db, err := bolt.Open(path, 0o600, nil)
		check(t, err)
		check(t, db.Update(func(tx *bolt.Tx) error {
			b, err := tx.CreateBucket([]byte(bucket))
			check(t, err)
			return b.Put(formatKey, []byte(format))
		}))
		check(t, db.Close())
		content, err := os.ReadFile(path)
		check(t, err)
		return content
	}
	const notOurs = "is not a holdfast dev database"
	for _, test := range []struct {
		content []byte
		want    string
	}{
		{[]byte("notes\n"), notOurs},
		{bytes.Repeat([]byte("notes\n"), 10_000), notOurs},
		{boltFile("other", "1"), notOurs},
		{boltFile("holdfast", "2"), "has format 2"},
		{boltFile("holdfast", "1")[:3*os.Getpagesize()], "cut short"},
	} {
		path := filepath.Join(t.TempDir(), "dev.db")
		check(t, os.WriteFile(path, test.content, 0o600))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want an error with %q", err, test.want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, test.content) {
			t.Errorf("the file that gave %q was changed", test.want)
		}
	}
}

func TestADamagedFileIsRefusedOrWhole(t *testing.T) {
	const records = 100
	path := filepath.Join(t.TempDir(), "dev.db")
	db, err := Open(path)
	check(t, err)
	check(t, db.Update(func(tx *Tx) error {
		for i := range records {
			NewTable[string](tx, "t").Put(strconv.Itoa(i), new(strings.Repeat("x", 100)))
		}
		return nil
	}))
	check(t, db.Close())
	whole, err := os.ReadFile(path)
	check(t, err)

	size, refused := os.Getpagesize(), 0
	for at := 2 * size; at < len(whole); at += size { // past the two roots, which stand in for each other
		path, content := filepath.Join(t.TempDir(), "dev.db"), bytes.Clone(whole)
		clear(content[at : at+size])
		check(t, os.WriteFile(path, content, 0o600))
		db, err := Open(path)
		if err != nil {
			refused++
			if after, _ := os.ReadFile(path); !strings.Contains(err.Error(), "is damaged") || !bytes.Equal(after, content) {
				t.Errorf("without page %d: %v, or the file was changed", at/size, err)
			}
			continue
		}
		check(t, db.View(func(tx *Tx) error {
			if found := maps.Collect(NewTable[string](tx, "t").Scan("", "", Ascending)); len(found) != records {
				t.Errorf("without page %d: %d records", at/size, len(found))
			}
			return nil
		}))
		check(t, db.Close())
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
