package acceptance

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

// fault is one way for a run to go wrong. It strikes at most one run of a sequence.
type fault struct {
	name string
	// harmless faults must not fail the run.
	harmless bool
	// fatal faults leave the provider no time to record a create.
	fatal bool
	// arm sets it up for the next run. It is to call s.strike when it takes effect.
	arm func(s *sequence)
}

var faults = []fault{
	{name: "throttling", harmless: true, arm: func(s *sequence) { s.replyFor(1+s.IntN(4), s.refusals().throttled) }},
	{name: "5xx", harmless: true, arm: func(s *sequence) {
		s.replyFor(1+s.IntN(4), &cloud.Reply{Status: []int{500, 502, 503, 504}[s.IntN(4)]})
	}},
	{name: "lost reply", harmless: true, arm: func(s *sequence) {
		broken := s.IntN(2) == 0
		s.atWrite(func(_ cloud.Call, serve func()) *cloud.Reply {
			if serve(); broken {
				panic(http.ErrAbortHandler) // which drops the connection
			}
			return &cloud.Reply{Status: http.StatusBadGateway}
		})
	}},
	{name: "lagging reads", harmless: true, arm: func(s *sequence) { s.cloud.Distort(cloud.LaggingReads(1+s.IntN(3), s.strike)) }},
	{name: "empty pages", harmless: true, arm: func(s *sequence) { s.cloud.Distort(s.cloud.EmptyPages(s.strike)) }},
	{name: "expired token", arm: func(s *sequence) { s.replyFor(math.MaxInt, s.refusals().expired) }},
	{name: "one permission denied", arm: func(s *sequence) {
		// The nth kind of call that the run makes is denied throughout.
		var kinds []string
		nth := s.IntN(6)
		s.intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			kind := anyName.ReplaceAllString(call.Op, "*")
			if !slices.Contains(kinds, kind) && !needsNoPermission.has(call) {
				kinds = append(kinds, kind)
			}
			if slices.Index(kinds, kind) != nth {
				return nil
			}
			s.strike()
			return s.denial
		})
	}},
	{name: "echoed value", arm: func(s *sequence) {
		s.atWrite(func(call cloud.Call, _ func()) *cloud.Reply { return s.invalid("cannot take " + call.Body) })
	}},
	{name: "Ctrl-C", arm: func(s *sequence) {
		s.stopWith(func(core int) { _ = syscall.Kill(-core, syscall.SIGINT) })
	}},
	{name: "killed provider", fatal: true, arm: func(s *sequence) {
		s.stopWith(func(core int) {
			lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", core))
			for _, list := range lists {
				children, _ := os.ReadFile(list)
				for child := range strings.FieldsSeq(string(children)) {
					if pid, err := strconv.Atoi(child); err == nil {
						_ = syscall.Kill(pid, syscall.SIGKILL)
					}
				}
			}
		})
	}},
	{name: "racing apply", arm: func(s *sequence) { s.race() }},
}

var needsNoPermission = ops{"GetCallerIdentity", "GET /sys/health"}

// anyName matches what differs between two calls that need the same permission.
var anyName = regexp.MustCompile(`seed\d+[^/]*(/[a-d]\b)?|[0-9a-f]{32}`)

// refusals are a store's own ways of saying these things.
type refusals struct{ throttled, expired *cloud.Reply }

func (b backend) refusals() refusals {
	switch b.resource {
	case keyVault.resource:
		return refusals{cloud.KeyVaultError(http.StatusTooManyRequests, "Throttled", "too many requests"), cloud.KeyVaultError(http.StatusUnauthorized, "Unauthorized", "the token has expired")}
	case vaultKV.resource:
		return refusals{cloud.KVError(http.StatusTooManyRequests, "rate limit quota exceeded"), cloud.KVError(http.StatusForbidden, "permission denied; invalid token")}
	}
	return refusals{cloud.AWSError("ThrottlingException", "Rate exceeded"), cloud.AWSError("ExpiredTokenException", "the token has expired")}
}

// intercept lets the hook see one call at a time.
func (s *sequence) intercept(hook cloud.Hook) {
	var turn sync.Mutex
	s.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
		turn.Lock()
		defer turn.Unlock()
		return hook(call, serve)
	})
}

// writesToPass picks which write a fault waits for.
func (s *sequence) writesToPass() int {
	if s.isSet {
		return s.IntN(3)
	}
	return s.IntN(4) / 3
}

// atWrite hands one of the run's writes to the hook.
func (s *sequence) atWrite(hook cloud.Hook) {
	left := s.writesToPass()
	s.intercept(func(call cloud.Call, serve func()) *cloud.Reply {
		if !call.Writes() {
			return nil
		}
		if left--; left != -1 {
			return nil
		}
		s.strike()
		return hook(call, serve)
	})
}

// replyFor answers some calls in a row, beginning anywhere, at a write, or just after one.
func (s *sequence) replyFor(calls int, reply *cloud.Reply) {
	start, skipped, writes := s.IntN(3), s.IntN(8), s.writesToPass()+1
	s.intercept(func(call cloud.Call, _ func()) *cloud.Reply {
		due := start == 2 && writes <= 0
		if skipped--; call.Writes() {
			writes--
		}
		if due = due || start == 0 && skipped < 0 || start == 1 && writes <= 0; !due || calls == 0 {
			return nil
		}
		calls--
		s.strike()
		return reply
	})
}

// stopWith stops the run while a write is on its way there, or on its way back.
func (s *sequence) stopWith(stop func(core int)) {
	served := s.IntN(3) > 0
	s.atWrite(func(_ cloud.Call, serve func()) *cloud.Reply {
		if served {
			serve()
		}
		// The calls that queue behind this one still take effect, so the next run waits until they have.
		s.racing.Go(func() { time.Sleep(400 * time.Millisecond) })
		stop(<-s.core)
		time.Sleep(200 * time.Millisecond)
		return &cloud.Reply{Status: http.StatusServiceUnavailable}
	})
}

var (
	sequences = flag.Int("sequences", 88, "how many sequences TestFaults runs")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first of them")
)

// TestFaults runs seeded sequences of changes, each with one fault. A seed's remainders pick its store, its
// tool and its fault, so that 88 in a row have every combination.
func TestFaults(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	outcomes := map[string]int{}
	t.Cleanup(func() {
		for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
			t.Log(outcome, outcomes[outcome])
		}
	})
	stores, tools := slices.Sorted(maps.Keys(backends)), []testenv.Peer{testenv.Terraform, testenv.OpenTofu}
	lanes := len(stores) * len(tools)
	for lane := range lanes {
		name, tool := stores[lane%len(stores)], tools[lane/len(stores)]
		t.Run(name+"/"+filepath.Base(string(tool)), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, tool, backends[name])
			for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
				if f := faults[seed/lanes%len(faults)]; seed%lanes == lane {
					t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
						outcome := newSequence(t, w, seed, f, rand.New(rand.NewPCG(uint64(seed), 0))).play()
						mu.Lock()
						defer mu.Unlock()
						outcomes[f.name+": "+string(outcome)]++
					})
				}
			}
		})
	}
}
