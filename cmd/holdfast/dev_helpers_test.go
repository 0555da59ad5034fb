//go:build unix

package main

import (
	"bufio"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
)

const devClients = 64

// A devCall's operation is an AWS target, or a method and a path for Key Vault. In it and in the body,
// NAME and VALUE stand for those of a secret, and TOKEN for a request token.
type devCall struct{ operation, body string }

func (c devCall) with(name, value string) devCall {
	fill := strings.NewReplacer("NAME", name, "VALUE", value, "TOKEN", fmt.Sprintf("%032s", value))
	return devCall{fill.Replace(c.operation), fill.Replace(c.body)}
}

// devStore is how to use one of the dev server's stores. In a listing, PAGE stands for the paging token.
type devStore struct {
	name                                  string
	create, overwrite, read, delete, list devCall
	gone                                  string // in the reply to a read of a deleted or missing secret
	byPrefix, byTag                       devCall
}

var devStores = []devStore{
	{
		name:      "ssm",
		create:    devCall{"AmazonSSM.PutParameter", `{"Name":"/app/NAME","Value":"VALUE","Type":"SecureString","Tier":"Intelligent-Tiering","Tags":[{"Key":"k","Value":"VALUE"}]}`},
		overwrite: devCall{"AmazonSSM.PutParameter", `{"Name":"/app/NAME","Value":"VALUE","Overwrite":true}`},
		read:      devCall{"AmazonSSM.GetParameter", `{"Name":"/app/NAME","WithDecryption":true}`},
		delete:    devCall{"AmazonSSM.DeleteParameter", `{"Name":"/app/NAME"}`},
		gone:      "ParameterNotFound",
		list:      devCall{"AmazonSSM.GetParametersByPath", `{"Path":"/app","NextToken":"PAGE"}`},
		byPrefix:  devCall{"AmazonSSM.DescribeParameters", `{"ParameterFilters":[{"Key":"Name","Option":"BeginsWith","Values":["/app/NAME"]}],"MaxResults":50,"NextToken":"PAGE"}`},
		byTag:     devCall{"AmazonSSM.DescribeParameters", `{"ParameterFilters":[{"Key":"tag:k","Option":"BeginsWith","Values":["VALUE"]}],"MaxResults":50,"NextToken":"PAGE"}`},
	},
	{
		name:      "secretsmanager",
		create:    devCall{"secretsmanager.CreateSecret", `{"Name":"NAME","SecretString":"VALUE","ClientRequestToken":"TOKEN","Tags":[{"Key":"k","Value":"VALUE"}]}`},
		overwrite: devCall{"secretsmanager.PutSecretValue", `{"SecretId":"NAME","SecretString":"VALUE","ClientRequestToken":"TOKEN"}`},
		read:      devCall{"secretsmanager.GetSecretValue", `{"SecretId":"NAME"}`},
		delete:    devCall{"secretsmanager.DeleteSecret", `{"SecretId":"NAME","ForceDeleteWithoutRecovery":true}`},
		gone:      "ResourceNotFoundException|marked for deletion",
		list:      devCall{"secretsmanager.ListSecrets", `{"NextToken":"PAGE"}`},
		byPrefix:  devCall{"secretsmanager.ListSecrets", `{"Filters":[{"Key":"name","Values":["NAME"]}],"NextToken":"PAGE"}`},
		byTag:     devCall{"secretsmanager.ListSecrets", `{"Filters":[{"Key":"tag-value","Values":["VALUE"]}],"NextToken":"PAGE"}`},
	},
	{
		name:      "keyvault", // which has no filters
		create:    devCall{"PUT /secrets/NAME?api-version=7.4", `{"value":"VALUE","tags":{"k":"VALUE"}}`},
		overwrite: devCall{"PUT /secrets/NAME?api-version=7.4", `{"value":"VALUE"}`},
		read:      devCall{"GET /secrets/NAME?api-version=7.4", ""},
		delete:    devCall{"DELETE /secrets/NAME?api-version=7.4", ""},
		gone:      "SecretNotFound",
		list:      devCall{"GET /secrets?api-version=7.4&$skiptoken=PAGE", ""},
	},
}

// devProcess is a running `holdfast dev`, and a client that is light enough to load it.
type devProcess struct {
	*exec.Cmd
	connection devenv.Connection
	client     *http.Client
	signer     *v4.Signer
	token      string
}

var connectionFile = regexp.MustCompile(`\b` + devenv.Variable + `='?([^']+)`)

func startDev(t *testing.T, env []string, data string) *devProcess {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dev := &devProcess{Cmd: exec.CommandContext(t.Context(), filepath.Join(binDir, "holdfast"), "dev", "--data", data), signer: v4.NewSigner()}
	dev.Env, dev.Stderr = append(slices.Clip(env), "TMPDIR="+t.TempDir()), t.Output()
	stdout, err := dev.StdoutPipe()
	check(err)
	check(dev.Start())
	t.Cleanup(func() { _ = dev.Wait() }) // the test's context has ended it
	var match []string
	for lines := bufio.NewScanner(stdout); match == nil; match = connectionFile.FindStringSubmatch(lines.Text()) {
		if !lines.Scan() {
			t.Fatal("the server did not start")
		}
	}
	text, err := os.ReadFile(match[1])
	check(err)
	check(json.Unmarshal(text, &dev.connection))

	azure, roots := dev.connection.Azure, x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(azure.CA))
	dev.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: devClients}}
	signIn, err := dev.client.PostForm(azure.Endpoint+"/adfs/oauth2/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {azure.ClientID}, "client_secret": {azure.ClientSecret}, "scope": {"https://vault.azure.net/.default"},
	})
	check(err)
	defer signIn.Body.Close()
	var granted struct {
		Token string `json:"access_token"`
	}
	check(json.NewDecoder(signIn.Body).Decode(&granted))
	dev.token = granted.Token
	return dev
}

// end sends the server a signal, and waits until it has gone.
func (dev *devProcess) end(signal syscall.Signal) error {
	defer dev.client.CloseIdleConnections()
	if err := dev.Process.Signal(signal); err != nil {
		return err
	}
	return dev.Wait()
}

// devReply has what the tests read from the reply to any call.
type devReply struct {
	status int
	text   string

	Parameter              struct{ Value string }
	SecretString           string
	Value                  json.RawMessage // Key Vault's value, or its page
	Parameters, SecretList []struct{ Name string }
	NextToken, NextLink    string
}

func (r devReply) value() string {
	return r.Parameter.Value + r.SecretString + strings.Trim(string(r.Value), `"`)
}

// send fails only if no whole reply arrives.
func (dev *devProcess) send(t *testing.T, c devCall) (reply devReply, _ error) {
	request, err := dev.request(t, c)
	if err != nil {
		return reply, err
	}
	response, err := dev.client.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, err
	}
	reply.status, reply.text = response.StatusCode, string(body)
	return reply, json.Unmarshal(body, &reply)
}

// succeed is send for a call that must be granted.
func (dev *devProcess) succeed(t *testing.T, c devCall) devReply {
	reply, err := dev.send(t, c)
	if (err != nil || reply.status != http.StatusOK) && !t.Failed() {
		t.Errorf("%s: %d %s, %v", c.operation, reply.status, reply.text, err)
	}
	return reply
}

func (dev *devProcess) request(t *testing.T, c devCall) (*http.Request, error) {
	method, path, isVault := strings.Cut(c.operation, " ")
	target := dev.connection.Azure.Endpoint + path
	if !isVault {
		method, target = http.MethodPost, dev.connection.AWS.Endpoint
	}
	request, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	if isVault {
		request.Host = "my-vault.vault.azure.net"
		request.Header.Set("Authorization", "Bearer "+dev.token)
		return request, nil
	}
	request.Header.Set("X-Amz-Target", c.operation)
	service, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(c.operation, "Amazon")), ".")
	key := aws.Credentials{AccessKeyID: dev.connection.AWS.AccessKeyID, SecretAccessKey: dev.connection.AWS.SecretAccessKey}
	return request, dev.signer.SignHTTP(t.Context(), key, request, fmt.Sprintf("%x", sha256.Sum256([]byte(c.body))), service, "us-east-1", time.Now())
}
