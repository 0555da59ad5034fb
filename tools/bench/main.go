// Bench times holdfast beside hashicorp/aws and beside core alone, against the dev server, and
// prints the results as Markdown. Run it with `make bench`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/install"
)

const method = `Measured on %s/%s with %d cores, against the dev server with %v of latency. Quotas are simulated.
Parameters are SecureString with two tags. Unless a case says otherwise, it is a no-change plan under Terraform,
checked to be empty. A time is the wall time of the whole command: the median of 3 under %v, otherwise one run.
Calls include throttled ones. Memory is the provider process's own peak (VmHWM), sampled in a separate run.
The peer is hashicorp/aws, with one resource for each parameter and its credential and account checks off.
For Vault it is hashicorp/vault, on a real server, and for the command line the AWS CLI.
The provider's runs under quotas mostly sleep, so they overlap each other, on separate servers, and nothing else.
The baseline is as many terraform_data resources, or for a set one that holds the same map.
`

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	filter := regexp.MustCompile("")
	flag.TextVar(filter, "run", filter, "run only the cases whose names match `REGEXP`")
	noIncumbent := flag.Bool("no-incumbent", false, "leave out hashicorp/aws")
	binary := flag.String("holdfast", "bin/holdfast", "the `FILE` to measure")
	flag.Parse()

	compared := slices.DeleteFunc(comparisons(), func(c comparison) bool { return !filter.MatchString(c.name) })
	alone := slices.DeleteFunc(soloCases(), func(c solo) bool { return !filter.MatchString(c.name) })
	if len(compared)+len(alone) == 0 {
		return fmt.Errorf("no case matches %q", filter)
	}
	if *noIncumbent {
		for i := range compared {
			compared[i].incumbent = scenario{}
		}
	}

	peers, err := filepath.Abs(".peers")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "holdfast-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := &lab{dir: dir, peers: peers, mirror: filepath.Join(dir, "mirror"), idleMirror: filepath.Join(dir, "idle"), path: os.Getenv("PATH"), results: map[scenario]result{}}
	if l.holdfast, err = filepath.Abs(*binary); err != nil {
		return err
	}
	for mirror, executable := range map[string]string{l.mirror: *binary, l.idleMirror: "bin/idle"} {
		if _, err := install.Mirror(mirror).Install(executable, ""); err != nil {
			return err
		}
	}
	os.Clearenv() // devenv would pass on the user's region and retry settings

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	start := time.Now()
	fmt.Printf(method, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), latency, shortRun)
	err = errors.Join(printComparisons(ctx, l, compared), printSolos(ctx, l, alone))
	fmt.Printf("\nThe benchmark took %v.\n", time.Since(start).Round(time.Second))
	return err
}
