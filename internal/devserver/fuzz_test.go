package devserver_test

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const requestToken = `"ClientRequestToken":"0123456789abcdef0123456789abcdef"`

// awsSeeds has a request that succeeds for each operation, given the scene of FuzzAWS.
var awsSeeds = []call{
	{"AmazonSSM.PutParameter", `{"Name":"/b","Value":"1,2","Type":"StringList","DataType":"integer","AllowedPattern":"[\\d,]+","Description":"d","Tags":[{"Key":"k","Value":"v"}]}`},
	{"AmazonSSM.PutParameter", `{"Name":"/b","Value":"ami-01234567","Type":"String","DataType":"aws:ec2:image"}`},
	{"AmazonSSM.PutParameter", `{"Name":"/a/a","Value":"v","Overwrite":true,"KeyId":"k","Tier":"Advanced","Policies":"[{\"Type\":\"Expiration\",\"Version\":\"1.0\",\"Attributes\":{\"Timestamp\":\"2999-01-01T00:00:00Z\"}},{\"Type\":\"NoChangeNotification\",\"Version\":\"1.0\",\"Attributes\":{\"After\":\"2\",\"Unit\":\"Days\"}}]"}`},
	{"AmazonSSM.GetParameter", `{"Name":"/a/a:1","WithDecryption":true}`},
	{"AmazonSSM.GetParameters", `{"Names":["/a/a:live","b"]}`},
	{"AmazonSSM.GetParameterHistory", `{"Name":"/a/a","MaxResults":1}`},
	{"AmazonSSM.GetParametersByPath", `{"Path":"/a","Recursive":true,"NextToken":"YWZ0ZXI6","ParameterFilters":[{"Key":"Label","Values":["live"]}]}`},
	{"AmazonSSM.DescribeParameters", `{"ParameterFilters":[{"Key":"Path","Option":"Recursive","Values":["/"]},{"Key":"tag:k"}]}`},
	{"AmazonSSM.DeleteParameter", `{"Name":"/a/a"}`},
	{"AmazonSSM.DeleteParameters", `{"Names":["/a/a","b"]}`},
	{"AmazonSSM.LabelParameterVersion", `{"Name":"/a/a","ParameterVersion":1,"Labels":["old"]}`},
	{"AmazonSSM.UnlabelParameterVersion", `{"Name":"/a/a","ParameterVersion":1,"Labels":["live"]}`},
	{"AmazonSSM.AddTagsToResource", `{"ResourceType":"Parameter","ResourceId":"/a/a","Tags":[{"Key":"k","Value":"v"}]}`},
	{"AmazonSSM.RemoveTagsFromResource", `{"ResourceType":"Parameter","ResourceId":"/a/a","TagKeys":["k"]}`},
	{"AmazonSSM.ListTagsForResource", `{"ResourceType":"Parameter","ResourceId":"/a/a"}`},
	{"secretsmanager.CreateSecret", `{"Name":"b","SecretBinary":"AA==","Description":"d","Tags":[{"Key":"k","Value":"v"}],` + requestToken + `}`},
	{"secretsmanager.UpdateSecret", `{"SecretId":"a","KmsKeyId":"k","SecretString":"v",` + requestToken + `}`},
	{"secretsmanager.PutSecretValue", `{"SecretId":"a","SecretString":"v","VersionStages":["AWSPENDING"],` + requestToken + `}`},
	{"secretsmanager.UpdateSecretVersionStage", `{"SecretId":"a","VersionStage":"s","MoveToVersionId":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}`},
	{"secretsmanager.GetSecretValue", `{"SecretId":"a","VersionStage":"AWSCURRENT"}`},
	{"secretsmanager.BatchGetSecretValue", `{"SecretIdList":["a","arn:aws:secretsmanager:us-east-1:000000000000:secret:a-abcdef"]}`},
	{"secretsmanager.DescribeSecret", `{"SecretId":"a"}`},
	{"secretsmanager.ListSecrets", `{"SortBy":"name","SortOrder":"desc","NextToken":"YWZ0ZXI6","Filters":[{"Key":"all","Values":["a","!b"]}]}`},
	{"secretsmanager.ListSecretVersionIds", `{"SecretId":"a","IncludeDeprecated":true,"MaxResults":1}`},
	{"secretsmanager.TagResource", `{"SecretId":"a","Tags":[{"Key":"k","Value":"v"}]}`},
	{"secretsmanager.UntagResource", `{"SecretId":"a","TagKeys":["k"]}`},
	{"secretsmanager.DeleteSecret", `{"SecretId":"a","RecoveryWindowInDays":7}`},
	{"secretsmanager.DeleteSecret", `{"SecretId":"a","ForceDeleteWithoutRecovery":true}`},
	{"secretsmanager.RestoreSecret", `{"SecretId":"a"}`},
	{"secretsmanager.PutResourcePolicy", `{"SecretId":"a","ResourcePolicy":"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\"}]}"}`},
	{"secretsmanager.GetResourcePolicy", `{"SecretId":"a"}`},
	{"secretsmanager.DeleteResourcePolicy", `{"SecretId":"a"}`},
	{"", "Action=GetCallerIdentity&Version=2011-06-15"},
}

// FuzzAWS sends a signed request to a region of its own. Whatever it is, it must get a proper reply,
// change nothing if it is refused, and leave the region readable.
func FuzzAWS(f *testing.F) {
	server := startDirect(f)
	var regions atomic.Int64
	scene := func(t testing.TB, service string) (d *direct, listing call) {
		d = server.in(regions.Add(1))
		if service == "secretsmanager" {
			d.succeed(t, call{"secretsmanager.CreateSecret", `{"Name":"a","SecretString":"v","ClientRequestToken":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}`})
			return d, call{"secretsmanager.ListSecrets", `{"IncludePlannedDeletion":true}`}
		}
		d.succeed(t, call{"AmazonSSM.PutParameter", `{"Name":"/a/a","Value":"v","Type":"SecureString"}`})
		d.succeed(t, call{"AmazonSSM.LabelParameterVersion", `{"Name":"/a/a","Labels":["live"]}`})
		return d, call{"AmazonSSM.DescribeParameters", "{}"}
	}
	for i, seed := range awsSeeds {
		d, _ := scene(f, signingName(seed.operation))
		d.succeed(f, seed)
		f.Add(uint8(i), seed.body)
		for _, body := range oddFields(seed.body) {
			f.Add(uint8(i), body)
		}
	}
	f.Add(uint8(0), strings.Repeat("[", 20_000))
	f.Add(uint8(0), `{"Name":"/b","Value":"v","Type":"String","Tier":"Advanced","Policies":"[{\"Type\":\"NoChangeNotification\",\"Version\":\"1.0\",\"Attributes\":{\"After\":\"2\",\"Unit\":\"Days\",\"Timestamp\":\"2999-01-01T00:00:00+24:00\"}}]"}`)
	f.Fuzz(func(t *testing.T, seed uint8, body string) {
		operation := awsSeeds[int(seed)%len(awsSeeds)].operation
		d, listing := scene(t, signingName(operation))
		before := d.succeed(t, listing)
		reply := d.send(t, call{operation, body})
		checkReply(t, reply)
		if after := d.succeed(t, listing); reply.Code != http.StatusOK && after != before {
			t.Errorf("a refused request changed\n%s\nto\n%s", before, after)
		}
	})
}

// oddFields gives each field of a JSON object, in turn, each of the values that code forgets. Mutating
// bytes seldom arrives at them.
func oddFields(object string) []string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(object), &fields) // a form has none
	bodies := []string{"null"}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, odd := range []string{"null", `""`, `"/"`, "-1", "9223372036854775807", "[]", "[null]"} {
			changed := maps.Clone(fields)
			changed[name] = json.RawMessage(odd)
			bodies = append(bodies, string(must(json.Marshal(changed))))
		}
	}
	return bodies
}

// FuzzKeyVault is FuzzAWS for a vault, with any method and path.
func FuzzKeyVault(f *testing.F) {
	server := startDirect(f)
	var vaults atomic.Int64
	const api = "?api-version=7.4"
	const change = `{"value":"v","contentType":"c","tags":{"k":"v"},"attributes":{"enabled":false,"nbf":1,"exp":2}}`
	for _, path := range []string{
		"/secrets", "/secrets/a", "/secrets/A/versions", "/secrets/a/0abc", "/secrets/b",
		"/deletedsecrets", "/deletedsecrets/b", "/deletedsecrets/b/recover", "//secrets/../a", "",
	} {
		for _, method := range []string{"GET", "PUT", "PATCH", "POST", "DELETE"} {
			f.Add(method, path+api+"&maxresults=1&$skiptoken=YWZ0ZXI6", change)
		}
	}
	f.Fuzz(func(t *testing.T, method, path, body string) {
		d := server.in(vaults.Add(1))
		r, err := d.vaultRequest(t, method, path, body)
		if err != nil || r.Host != d.vault {
			t.Skip("not a request to this vault")
		}
		for _, operation := range []string{"PUT /secrets/a", "PUT /secrets/b", "DELETE /secrets/b"} {
			d.succeed(t, call{operation + api, `{"value":"v"}`})
		}
		list := func() string {
			return d.succeed(t, call{"GET /secrets" + api, ""}) + d.succeed(t, call{"GET /deletedsecrets" + api, ""})
		}
		before := list()
		reply := record(d.azure, r)
		checkReply(t, reply)
		if after := list(); reply.Code >= http.StatusBadRequest && after != before {
			t.Errorf("a refused request changed\n%s\nto\n%s", before, after)
		}
	})
}

// FuzzStranger gives both listeners any HTTP request, from a client that has no credentials. Only
// OpenID discovery may succeed.
func FuzzStranger(f *testing.F) {
	d := startDirect(f)
	forger := *d
	forger.key = aws.Credentials{AccessKeyID: d.key.AccessKeyID, SecretAccessKey: "guessed"}
	var forged strings.Builder
	equal(f, forger.awsRequest(f, "AmazonSSM.DescribeParameters", "{}").Write(&forged), nil)
	f.Add(forged.String())
	for _, line := range []string{"GET /secrets?api-version=7.4", "GET /adfs/.well-known/openid-configuration", "POST /adfs/oauth2/token", "GET /adfs//x", "CONNECT a:1"} {
		f.Add(line + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer a.b.c\r\nContent-Type: application/x-www-form-urlencoded\r\n" +
			"Content-Length: 46\r\n\r\ngrant_type=client_credentials&scope=a/.default")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, handler := range []http.Handler{d.aws, d.azure} {
			r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
			if err != nil {
				t.Skip("net/http refuses it")
			}
			reply := record(handler, r)
			checkReply(t, reply)
			if reply.Code < http.StatusBadRequest && !strings.HasSuffix(r.URL.Path, "/openid-configuration") {
				t.Errorf("got %d %s", reply.Code, reply.Body)
			}
		}
	})
}

// checkReply wants a success or the client's fault, in a form that an SDK can read.
func checkReply(t *testing.T, reply *httptest.ResponseRecorder) {
	t.Helper()
	body := reply.Body.Bytes()
	readable := utf8.Valid(body) && (json.Valid(body) || xml.Unmarshal(body, new(struct{})) == nil)
	if class := reply.Code / 100; class != 2 && class != 4 || !readable && reply.Code != http.StatusNoContent {
		t.Errorf("got %d %s", reply.Code, body)
	}
}
