package provider_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/edits"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func inSSM(t *testing.T) *scenario {
	c := cloud.Start(t)
	t.Setenv("TF_LOG_SDK", "off")
	t.Setenv("AWS_REGION", cloud.Region)
	t.Setenv(devenv.Variable, c.File)
	return newScenario(t, c, edits.StoreIn(c, "ssm"))
}

// At SSM's three writes a second, the last key waits for longer than its timeout.
func TestWaitingUnderAQuotaIsNoTimeout(t *testing.T) {
	s := inSSM(t)
	s.cloud.EnforceQuotas()
	var values []string
	for i := range 30 {
		values = append(values, fmt.Sprintf(`k%d = "v"`, i))
	}
	s.apply(s.set("values = { "+strings.Join(values, ", ")+" }", "timeouts {\ncreate = \"4s\"\n}"))
	s.holds("k29", "v", 1)
}

func TestARerunCarriesOnFromWhatWasWritten(t *testing.T) {
	s := inSSM(t)
	s.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
		if call.Op == "PutParameter" && strings.Contains(call.Body, "last") {
			return cloud.AWSError("AccessDeniedException", "not authorized")
		}
		return nil
	})
	config := s.set(`values = { a = "1", b = "2", last = "3" }`)
	s.fails(config).says("not authorized")
	s.cloud.Intercept(nil)
	s.apply(config)
	s.holds("a", "1", 1)
	s.holds("last", "3", 1)
	for _, call := range s.cloud.Calls() {
		if strings.HasPrefix(call.Op, "Delete") {
			t.Errorf("the rerun called %s", call.Op)
		}
	}
}

func TestAPlanThatCouldNotLookSaysSoOnce(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for name, host := range map[string]string{"refused": "127.0.0.1:" + testenv.FreePort(t), "silent": silent.Addr().String()} {
		t.Run(name, func(t *testing.T) {
			if name == "silent" && testing.Short() {
				t.Skip("it waits for the plan's time limit")
			}
			s := inSSM(t)
			unreachable := s.cloud.Connection
			unreachable.AWS.Endpoint = "http://" + host
			s.cloud.Advertise(unreachable)
			plan, err := s.stack.Plan(s.resource("db", "k${count.index}", "count = 20", placeholder, adopt) + s.set(`values = { a = "v" }`, adopt))
			if err != nil || strings.Count(plan.Text, "The plan could not look for existing secrets") != 1 {
				t.Errorf("%v:\n%s", err, plan.Text)
			}
		})
	}
}
