//go:build unix

package main

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

type cloudKey struct{}

// cloudCommand gives a script a dev server of its own:
//
//	cloud start           points holdfast and the AWS CLI at it
//	cloud vault           starts a real Vault too, and leaves holdfast to find both as it would real services
//	cloud calls           prints the calls since the last time, each once with its count
//	cloud deny OP...      refuses these calls from now on
//	cloud fail OP N       refuses this call after N more have passed
//	cloud quotas          throttles from now on
func cloudCommand(ts *testscript.TestScript, _ bool, args []string) {
	c, _ := ts.Value(cloudKey{}).(func() *cloud.Cloud)
	denial := cloud.AWSError("AccessDeniedException", "not authorized")
	switch args[0] {
	case "start":
		ts.Setenv("HOLDFAST_DEV", c().File)
		ts.Setenv("AWS_ENDPOINT_URL", c().AWS.Endpoint)
		ts.Setenv("NO_PROXY", "127.0.0.1")
		ts.Setenv("AWS_ACCESS_KEY_ID", c().AWS.AccessKeyID)
		ts.Setenv("AWS_SECRET_ACCESS_KEY", c().AWS.SecretAccessKey)
	case "vault":
		ts.Setenv("HOLDFAST_DEV", "")
		ts.Setenv("VAULT_ADDR", testenv.StartVault(ts.Value(testKey{}).(testing.TB)))
		ts.Setenv("VAULT_TOKEN", testenv.VaultToken)
	case "calls":
		counts := map[string]int{}
		for _, call := range c().Calls() {
			counts[call.Op]++
		}
		fmt.Fprint(ts.Stdout(), "")
		for _, op := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintln(ts.Stdout(), op, counts[op])
		}
	case "deny":
		c().Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			if slices.Contains(args[1:], call.Op) {
				return denial
			}
			return nil
		})
	case "fail":
		allowed, err := strconv.Atoi(args[2])
		ts.Check(err)
		var made atomic.Int64
		c().Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			if call.Op == args[1] && made.Add(1) > int64(allowed) {
				return denial
			}
			return nil
		})
	case "quotas":
		c().EnforceQuotas()
	default:
		ts.Fatalf("cloud cannot %s", args[0])
	}
}

// statusCommand is `status N PROGRAM ARGUMENT...`, which checks an exit status. A signal counts as -1.
func statusCommand(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("the status is %d, want %s", status, args[0])
	}
}
