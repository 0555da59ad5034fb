//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var devSecrets = flag.Int("dev-secrets", 300, "how many secrets TestDevAtScale keeps in each store: a multiple of 10")

// TestDevAtScale checks results, and logs costs. Each step has a server process of its own, whose CPU
// time leaves out the clients'.
func TestDevAtScale(t *testing.T) {
	t.Parallel()
	env, size := environ(t), *devSecrets
	// Digits go last to first, so that neighbours in time are not neighbours on disk, and a tenth begin with each.
	name := func(n int) string { return fmt.Sprintf("s%d%d%d-%d", n%10, n/10%10, n/100%10, n) }
	value := func(n int) string { return name(n) + "-0123456789abcdef0123" }
	for _, store := range devStores {
		t.Run(store.name, func(t *testing.T) {
			data := filepath.Join(t.TempDir(), "dev.db")
			step := func(name string, work devWork) {
				t.Run(name, func(t *testing.T) { measure(t, env, data, work) })
			}
			read := func(t *testing.T, dev *devProcess, n int) {
				if got := dev.succeed(t, store.read.with(name(n), "")).value(); got != value(n) && !t.Failed() {
					t.Errorf("%s holds %q", name(n), got)
				}
			}
			lists := func(listing devCall, want int) devWork {
				return func(t *testing.T, dev *devProcess) {
					if got := dev.count(t, listing); got != want {
						t.Errorf("%v gave %d secrets, want %d", listing, got, want)
					}
				}
			}
			each := func(c devCall) devWork {
				return func(t *testing.T, dev *devProcess) {
					spread(size, func(n int) { dev.succeed(t, c.with(name(n), value(n))) })
				}
			}

			step("create", each(store.create))
			step("reopen", func(t *testing.T, dev *devProcess) { read(t, dev, size-1) })
			step("read", func(t *testing.T, dev *devProcess) { spread(size, func(n int) { read(t, dev, n) }) })
			step("list", lists(store.list, size))
			if store.byTag != (devCall{}) {
				step("by prefix", lists(store.byPrefix.with("s7", ""), size/10))
				step("by tag", lists(store.byTag.with("", "s7"), size/10))
			}
			step("delete", each(store.delete))
			step("list none", lists(store.list, 0))
		})
	}
}

type devWork func(*testing.T, *devProcess)

func measure(t *testing.T, env []string, data string, work devWork) {
	began := time.Now()
	dev := startDev(t, env, data)
	work(t, dev)
	if err := dev.end(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	file, err := os.Stat(data)
	if err != nil {
		t.Fatal(err)
	}
	cpu := dev.ProcessState.UserTime() + dev.ProcessState.SystemTime()
	t.Logf("%.2f s of CPU, %.2f s in all, %d MB on disk", cpu.Seconds(), time.Since(began).Seconds(), file.Size()/1e6)
}

// spread shares the numbers below n among the clients.
func spread(n int, work func(int)) {
	var clients sync.WaitGroup
	for client := range devClients {
		clients.Go(func() {
			for i := client; i < n; i += devClients {
				work(i)
			}
		})
	}
	clients.Wait()
}

// count follows a listing to its end. No secret may come twice.
func (dev *devProcess) count(t *testing.T, listing devCall) int {
	seen := map[string]bool{}
	for token := ""; ; {
		page := dev.succeed(t, devCall{strings.Replace(listing.operation, "PAGE", token, 1), strings.Replace(listing.body, "PAGE", token, 1)})
		var names []string
		for _, item := range slices.Concat(page.Parameters, page.SecretList) {
			names = append(names, item.Name)
		}
		if token = page.NextToken; page.Value != nil {
			var items []struct{ ID string }
			link, err := url.Parse(page.NextLink)
			if err = errors.Join(err, json.Unmarshal(page.Value, &items)); err != nil {
				t.Fatal(err)
			}
			for _, item := range items {
				names = append(names, item.ID)
			}
			token = link.Query().Get("$skiptoken")
		}
		for _, name := range names {
			if seen[name] {
				t.Fatalf("%s is listed twice", name)
			}
			seen[name] = true
		}
		if token == "" {
			return len(seen)
		}
	}
}
