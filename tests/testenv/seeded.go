package testenv

import (
	"flag"
	"log/slog"
	"os"
	"strconv"
	"testing"
)

// Seeded is the TestMain of a package with property tests, which it gives a fixed seed and a number of
// cases. The flags -rapid.seed and -rapid.checks still override them.
func Seeded(m *testing.M, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(Isolated(m))
}

// Isolated runs a package's tests with locks of their own, and with the product's log turned off.
func Isolated(m *testing.M) int {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	dir, err := os.MkdirTemp("", "holdfast-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("XDG_CACHE_HOME", dir); err != nil {
		panic(err)
	}
	return m.Run()
}
