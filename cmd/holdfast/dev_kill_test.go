//go:build unix

package main

import (
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

var devKills = flag.Int("dev-kills", 3, "how often TestDevSurvivesKill kills the server")

// written is what a secret may hold: the last acknowledged value, or that of a write that got no reply.
// Empty is no secret.
type written struct {
	store               devStore
	name                string
	acknowledged, tried string
}

func TestDevSurvivesKill(t *testing.T) {
	t.Parallel()
	env, data := environ(t), filepath.Join(t.TempDir(), "dev.db")
	secrets := make([][]*written, devClients)
	var total int64
	for round := range *devKills {
		dev := startDev(t, env, data)
		var acknowledged atomic.Int64
		due, enough := int64(200+round*37%200), make(chan struct{})
		var clients sync.WaitGroup
		for client := range devClients {
			clients.Go(func() {
				// The bound only ends a run in which the kill failed.
				for n := range 1000 {
					secret := &written{store: devStores[(client+n)%len(devStores)], name: fmt.Sprintf("s-%d-%d-%d", round, client, n)}
					secrets[client] = append(secrets[client], secret)
					steps := []devCall{secret.store.create, secret.store.overwrite, secret.store.delete}
					for i, value := range []string{secret.name + "-first", secret.name + "-second", ""}[:1+(client/3+n)%3] {
						secret.tried = value
						reply, err := dev.send(t, steps[i].with(secret.name, value))
						if err != nil {
							return
						} else if reply.status != http.StatusOK {
							t.Errorf("%s: %s", secret.name, reply.text)
							return
						}
						secret.acknowledged = value
						if acknowledged.Add(1) == due {
							close(enough)
						}
					}
				}
			})
		}
		stopped := make(chan struct{})
		go func() { clients.Wait(); close(stopped) }()
		select {
		case <-enough:
		case <-stopped:
		}
		err := dev.end(syscall.SIGKILL)
		if <-stopped; acknowledged.Load() < due || fmt.Sprint(err) != "signal: killed" {
			t.Fatalf("the server ended with %v after %d writes", err, acknowledged.Load())
		}
		total += acknowledged.Load()
	}

	dev := startDev(t, env, data)
	var clients sync.WaitGroup
	for _, own := range secrets {
		clients.Go(func() {
			for _, secret := range own {
				secret.check(t, dev)
			}
		})
	}
	clients.Wait()
	t.Logf("%d acknowledged writes, %d kills", total, *devKills)
}

func (w *written) check(t *testing.T, dev *devProcess) {
	reply, err := dev.send(t, w.store.read.with(w.name, ""))
	answered := err == nil && (reply.status == http.StatusOK || regexp.MustCompile(w.store.gone).MatchString(reply.text))
	if got := reply.value(); !answered || got != w.acknowledged && got != w.tried {
		t.Errorf("%s in %s: got %s, %v; want %q or %q", w.name, w.store.name, reply.text, err, w.acknowledged, w.tried)
	}
}
