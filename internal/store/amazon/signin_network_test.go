package amazon

import (
	"fmt"
	"net/url"
	"testing"
)

func TestProxyArgumentsAndVariables(t *testing.T) {
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	t.Setenv("https_proxy", "")
	for _, test := range []struct {
		network           Network
		environment, want string
	}{
		{Network{}, "http://env", "http://env"},
		{Network{HTTPProxy: new("plain:3128")}, "", "http://plain:3128"},
		{Network{HTTPProxy: new("http://plain")}, "http://env", "http://env"},
		{Network{HTTPProxy: new("http://plain"), HTTPSProxy: new("")}, "http://env", "<nil>"},
		{Network{NoProxy: "other.example,.amazonaws.com"}, "http://env", "<nil>"},
	} {
		t.Setenv("HTTPS_PROXY", test.environment)
		choose, _ := test.network.proxy()
		if got, _ := choose(&url.URL{Scheme: "https", Host: "ssm.eu-west-1.amazonaws.com"}); fmt.Sprint(got) != test.want {
			t.Errorf("%+v: got %v, want %s", test.network, got, test.want)
		}
	}
}
