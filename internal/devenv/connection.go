// Package devenv is the contract between `holdfast dev` and what runs under it: where the dev
// server listens, and the environment that points clients at it.
package devenv

import (
	"encoding/json"
	"fmt"
	"os"
)

// Variable names the file that holds the Connection. While it is set, holdfast talks to that dev
// server and to nothing else, whatever the configuration or the rest of the environment says.
const Variable = "HOLDFAST_DEV"

// Connection is all that a client needs to reach one dev server.
type Connection struct {
	AWS   AWS   `json:"aws"`
	Azure Azure `json:"azure"`
}

// AWS locates the dev server's SSM, Secrets Manager and STS.
type AWS struct {
	Endpoint        string `json:"endpoint"` // http://127.0.0.1:PORT
	AccessKeyID     string `json:"access_key_id"`
	SecretAccessKey string `json:"secret_access_key"`
}

// Azure locates the dev server's Key Vault and the token endpoint that goes with it.
type Azure struct {
	Endpoint     string `json:"endpoint"` // https://127.0.0.1:PORT
	CA           string `json:"ca"`       // PEM
	TenantID     string `json:"tenant_id"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
}

// Current returns the dev server that this process runs under, or nil when there is none.
func Current() (*Connection, error) {
	path := os.Getenv(Variable)
	if path == "" {
		return nil, nil
	}
	var connection Connection
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &connection)
	}
	if err != nil {
		return nil, fmt.Errorf("%s names no running dev server (%w): start `holdfast dev` again, or unset it to use the real services", Variable, err)
	}
	return &connection, nil
}
