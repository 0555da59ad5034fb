package ssm_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/storetest"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

const (
	region     = "us-east-1"
	everything = store.WithValue | store.WithAttrs | store.WithTags
)

func open(endpoint, keyID, key string) *ssm.Store {
	config := aws.Config{Region: region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider(keyID, key, "")}
	return ssm.New(config, amazon.NewIdentity(config, "a test key"))
}

func start(t *testing.T) (*ssm.Store, *cloud.Cloud) {
	t.Parallel()
	c := cloud.Start(t)
	return open(c.AWS.Endpoint, c.AWS.AccessKeyID, c.AWS.SecretAccessKey), c
}

// target uses nothing that AWS charges for.
func target(parameters store.Store, prefix string) storetest.Target {
	return storetest.Target{Store: parameters, Rules: ssm.Rules, Prefix: prefix, Separator: "/", Base: store.Attrs{ssm.Type: "SecureString"}, Settings: map[store.Attr][2]string{
		store.Description:  {"one", "two"},
		ssm.AllowedPattern: {"^v.*$", "^val.*$"},
		ssm.Type:           {"String", "SecureString"},
	}}
}

func TestDevServer(t *testing.T) {
	parameters, _ := start(t)
	for name, prefix := range map[string]string{"path": "/suite/", "root": "/suite-"} {
		all := target(parameters, prefix)
		all.Base[ssm.Tier] = "Advanced"
		all.Settings[store.KeyID] = [2]string{"alias/one", "alias/two"}
		all.Settings[ssm.DeleteAt] = [2]string{"2098-01-01T00:00:00Z", "2099-01-01T01:00:00+01:00"}
		all.Settings[ssm.NotifyUnchangedAfter] = [2]string{"36h", "48h"}
		t.Run(name, func(t *testing.T) { storetest.Run(t, all) })
	}
}

func TestMoto(t *testing.T) {
	t.Parallel()
	all := target(open(testenv.StartMoto(t), "fake", "fake"), "/suite/")
	all.Settings[store.KeyID] = [2]string{"alias/one", "alias/two"}
	storetest.Run(t, all)
}

func read(t *testing.T, parameters *ssm.Store) store.Secret {
	t.Helper()
	secret, err := parameters.Read(t.Context(), store.Query{Name: "/p", Parts: everything})
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func edit(t *testing.T, parameters *ssm.Store, current store.Secret, attrs store.Attrs) store.Secret {
	t.Helper()
	edited, err := parameters.Edit(t.Context(), current, store.Metadata{Attrs: store.Overlay(current.Attrs, attrs)})
	if err != nil {
		t.Fatal(err)
	}
	return edited
}

func TestEditKeepsTheValueOfAWriterInBetween(t *testing.T) {
	parameters, c := start(t)
	other := c.SSM(region)
	other.Overwrite(awsssm.PutParameterInput{Name: new("/p"), Value: new("old"), Type: "String"})
	var puts atomic.Int32
	c.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
		// They get in before the edit, and again before its repair.
		if call.Op == "PutParameter" && puts.Add(1) <= 2 {
			other.Overwrite(awsssm.PutParameterInput{Name: new("/p"), Value: new(strings.Repeat("theirs", int(puts.Load()))), Type: "SecureString"})
		}
		return nil
	})
	edited := edit(t, parameters, read(t, parameters), store.Attrs{store.Description: "new"})
	seen := other.Look("/p")
	if seen.Value != "theirstheirs" || seen.Version != edited.Version || seen.Settings["description"] != "new" || seen.Settings["type"] != "SecureString" {
		t.Errorf("got %+v after an edit to version %s", seen, edited.Version)
	}
}

func TestEditWhoseReplyIsLostKeepsTheValue(t *testing.T) {
	parameters, c := start(t)
	c.SSM(region).Put("/p", "old")
	var lost atomic.Bool
	c.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
		if call.Op != "PutParameter" || lost.Swap(true) {
			return nil
		}
		serve()
		return &cloud.Reply{Status: http.StatusBadGateway}
	})
	edit(t, parameters, read(t, parameters), store.Attrs{store.Description: "new"})
	if seen := c.SSM(region).Look("/p"); seen.Value != "old" || seen.Versions != 3 {
		t.Errorf("got %+v", seen)
	}
}

func TestPoliciesOfOthersSurvive(t *testing.T) {
	parameters, c := start(t)
	const theirs = `{"Type":"NoChangeNotification","Version":"1.0","Attributes":{"After":"20","Unit":"Days"}}`
	c.SSM(region).Overwrite(awsssm.PutParameterInput{Name: new("/p"), Value: new("v"), Type: "String", Tier: "Advanced", Policies: new("[" + theirs + "]")})
	edit(t, parameters, read(t, parameters), store.Attrs{ssm.DeleteAt: "2099-01-01T00:00:00Z", ssm.NotifyBefore: "36h"})
	if attrs := read(t, parameters).Attrs; attrs[ssm.DeleteAt] != "2099-01-01T00:00:00Z" || attrs[ssm.NotifyBefore] != "36h" || attrs[ssm.NotifyUnchangedAfter] != "20d" {
		t.Errorf("got %v", attrs)
	}
	edit(t, parameters, read(t, parameters), store.Attrs{ssm.DeleteAt: "", ssm.NotifyBefore: ""})
	if settings := c.SSM(region).Look("/p").Settings; settings["Expiration"] != "" || !strings.Contains(settings["NoChangeNotification"], `"20"`) {
		t.Errorf("got %v", settings)
	}
}

func TestTemporaryFailuresAreOutlasted(t *testing.T) {
	for name, failure := range map[string]struct {
		op    string
		reply *cloud.Reply
	}{
		"throttling":         {"PutParameter", cloud.AWSError("ThrottlingException", "Rate exceeded")},
		"concurrent updates": {"PutParameter", cloud.AWSError("TooManyUpdates", "")},
		"server error":       {"PutParameter", &cloud.Reply{Status: http.StatusServiceUnavailable, Body: "<html>"}},
		"lagging read":       {"GetParameter", cloud.AWSError("ParameterNotFound", "")},
		"lagging index":      {"DescribeParameters", &cloud.Reply{Status: http.StatusOK, Body: `{"Parameters":[]}`}},
		"lagging tags":       {"ListTagsForResource", cloud.AWSError("InvalidResourceId", "")},
	} {
		t.Run(name, func(t *testing.T) {
			parameters, c := start(t)
			var count atomic.Int32
			c.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
				if call.Op == failure.op && count.Add(1) <= 5 {
					return failure.reply
				}
				return nil
			})
			if _, err := parameters.Create(t.Context(), "/p", store.NewValue("v"), store.Metadata{}); err != nil {
				t.Fatal(err)
			}
			if secret := read(t, parameters); secret.Version != "1" || secret.Attrs[ssm.Tier] != "Standard" || count.Load() <= 5 {
				t.Errorf("got %+v after %d calls", secret, count.Load())
			}
		})
	}
}

func TestReadOutlastsAnOlderVersion(t *testing.T) {
	parameters, c := start(t)
	c.SSM(region).Put("/p", "old")
	c.SSM(region).Put("/p", "new")
	known := read(t, parameters).Stamp
	var lagged atomic.Bool
	c.Intercept(func(cloud.Call, func()) *cloud.Reply {
		if lagged.Swap(true) {
			return nil
		}
		return &cloud.Reply{Status: http.StatusOK, Body: `{"Parameter":{"Version":1,"LastModifiedDate":1}}`}
	})
	query := store.Query{Name: "/p", Known: known}
	if secret, err := parameters.Read(t.Context(), query); err != nil || secret.Version != "2" {
		t.Errorf("got version %s, %v", secret.Version, err)
	}
	c.SSM(region).Delete("/p")
	c.SSM(region).Put("/p", "anew")
	if secret, err := parameters.Read(t.Context(), query); err != nil || secret.Version != "1" {
		t.Errorf("got version %s, %v for a parameter made anew", secret.Version, err)
	}
}

func TestImageIsAwaited(t *testing.T) {
	parameters, c := start(t)
	image := store.Metadata{Attrs: store.Attrs{ssm.Type: "String", ssm.DataType: "aws:ec2:image"}}
	created, err := parameters.Create(t.Context(), "/p", store.NewValue("ami-0123456789abcdef0"), image)
	if err != nil || c.SSM(region).Look("/p") == nil {
		t.Fatalf("the create returned before the parameter was there: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*cloud.Settle)
	defer cancel()
	if _, err := parameters.Write(ctx, created, store.NewValue("no-image"), image); err == nil || !strings.Contains(err.Error(), "check the AMI") {
		t.Errorf("got %v for an image that AWS drops", err)
	}
}

func TestErrorsNameThePermissionAndHoldNoValue(t *testing.T) {
	parameters, c := start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, test := range []struct {
		reply *cloud.Reply
		kind  error
		says  string
	}{
		{cloud.AWSError("AccessDeniedException", "no"), store.ErrDenied, "Allow this identity ssm:PutParameter"},
		{cloud.AWSError("AccessDeniedException", "not authorized to perform: ssm:AddTagsToResource"), store.ErrTagsDenied, "Allow this identity ssm:AddTagsToResource"},
		{cloud.AWSError("AccessDeniedException", "not authorized to perform: kms:Encrypt"), store.ErrDenied, "Allow this identity kms:Encrypt"},
		{cloud.AWSError("ValidationException", "bad value 'hunter2-hunter2'"), nil, "withheld"},
	} {
		c.Refuse("PutParameter", test.reply)
		_, err := parameters.Create(ctx, "/p", store.NewValue("hunter2-hunter2"), store.Metadata{})
		if err == nil || test.kind != nil && !errors.Is(err, test.kind) || !strings.Contains(err.Error(), test.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %v saying %q", err, test.kind, test.says)
		}
	}
}
