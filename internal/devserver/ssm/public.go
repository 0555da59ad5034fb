package ssm

import (
	"strings"
	"sync"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
)

const publicRegion = "public"

// publicValues are samples of AWS's public parameters, by namespace below /aws/service/.
var publicValues = map[string]map[string]string{
	"ami-amazon-linux-latest": {"al2023-ami-kernel-default-x86_64": "ami-00000000000000000"},
	"global-infrastructure":   {"regions/us-east-1": "us-east-1"},
}

var publicData = sync.OnceValue(func() *database.Tx {
	tx := database.Scratch()
	r := openRegion(tx, publicRegion, awsapi.Call{})
	for namespace, values := range publicValues {
		for name, value := range values {
			r.store(&parameter{Path: path("/aws/service/" + namespace + "/" + name)}, &version{
				Number:   1,
				Modified: time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC),
				Value:    value,
				Type:     typeString,
				Tier:     tierStandard,
				DataType: dataText,
			})
		}
	}
	return tx
})

// holderOf returns where a read of p looks: in r, or among the public parameters.
func (r *region) holderOf(p path) (*region, error) {
	if !p.ownedByAWS() {
		return r, nil
	}
	namespace, _, _ := strings.Cut(strings.TrimPrefix(string(p), "/aws/service/"), "/")
	if publicValues[namespace] == nil {
		return nil, awsapi.Errorf(codeAccessDenied, "No access to %q: holdfast dev has no such public namespace.", p)
	}
	return openRegion(publicData(), publicRegion, r.Call), nil
}
