package testenv

import (
	"flag"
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
	os.Exit(m.Run())
}
