package provider_test

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/provider"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/core"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/edits"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func TestTheShortCutPlansAsTheFrameworkDoes(t *testing.T) {
	inEachStore(t, func(t *testing.T, _ *cloud.Cloud, in edits.Store) {
		var compared atomic.Int64
		tests := map[string]func(*testing.T){}
		for seed := uint64(1000); seed < 1006; seed++ {
			tests[fmt.Sprint("seed", seed)] = func(t *testing.T) {
				stack := core.New(t.Context(), seed)
				stack.NewServer = func() tfprotov6.ProviderServer {
					return provider.NewComparingServer(func(short, framework *tfprotov6.PlanResourceChangeResponse) {
						if compared.Add(1); len(framework.Diagnostics)+len(framework.RequiresReplace) > 0 || string(short.PlannedPrivate) != string(framework.PlannedPrivate) ||
							!reflect.DeepEqual(short.PlannedIdentity, framework.PlannedIdentity) || !core.SameValue(in.Resource, short.PlannedState, framework.PlannedState) {
							t.Errorf("the short cut plans %+v, and the framework %+v", short, framework)
						}
					})
				}
				edits.Play(t, &inProcess{Stack: stack}, in, seed, 8)
			}
		}
		if together(t, tests); compared.Load() < 20 {
			t.Errorf("only %d plans took the short cut", compared.Load())
		}
	})
}
