package standins

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Account is that of every identity but a role's.
const Account = "111111111111"

// RefreshToken renews SSOToken.
const RefreshToken = "Ob6Iu2Qf8Yh4Zl0V"

// key is an access key. Any whose ID begins with "user" exists, with SecretKey.
type key struct {
	aws.Credentials
	account string
	who     string // each link of the chain, as in "user > role"
}

func (s *Services) issueKey(account, who string) key {
	issued := key{aws.Credentials{AccessKeyID: rand.Text(), SecretAccessKey: rand.Text(), SessionToken: rand.Text(), Expires: time.Now().Add(s.lifetime).UTC()}, account, who}
	s.keys[issued.AccessKeyID] = issued
	return issued
}

var signature = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request, SignedHeaders=([^,]+),`)

// signer returns the key that signed the request, by signing it again.
func (s *Services) signer(r *http.Request, body []byte) (key, bool) {
	claim := signature.FindStringSubmatch(r.Header.Get("Authorization"))
	if claim == nil {
		return key{}, false
	}
	signer, known := s.keys[claim[1]]
	if strings.HasPrefix(claim[1], "user") {
		signer, known = key{aws.Credentials{AccessKeyID: claim[1], SecretAccessKey: SecretKey}, Account, claim[1]}, true
	}
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(claim[4], ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, r.Header.Get(name))
		}
	}
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	err := v4.NewSigner().SignHTTP(r.Context(), signer.Credentials, again, fmt.Sprintf("%x", sha256.Sum256(body)), claim[3], claim[2], at)
	return signer, known && err == nil && again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

// RefuseSTS answers with an error in STS's format.
func RefuseSTS(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, message)
}

func (s *Services) serveAWS(w http.ResponseWriter, r *http.Request, request Request, body []byte) bool {
	caller, signed := s.signer(r, body)
	switch op, form := request.Op, request.Form; {
	case op == "AssumeRoleWithWebIdentity" && form.Get("WebIdentityToken") != FederatedToken:
		RefuseSTS(w, http.StatusBadRequest, "InvalidIdentityToken", "The token is not valid")
	case op == "AssumeRoleWithWebIdentity":
		s.assume(w, request, "web")
	case form.Has("Action") && !signed:
		RefuseSTS(w, http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid")
	case op == "AssumeRole":
		s.assume(w, request, caller.who)
	case op == "GetCallerIdentity":
		_, _ = fmt.Fprintf(w, "<R><GetCallerIdentityResult><Account>%s</Account></GetCallerIdentityResult></R>", caller.account)
	case r.Header.Get("X-Amz-Target") != "" && !signed:
		reply(w, http.StatusBadRequest, fields{"__type": "UnrecognizedClientException", "message": "The security token included in the request is invalid"})
	case op == "GetParameter":
		reply(w, http.StatusOK, fields{"Parameter": fields{"Value": caller.who, "Version": 1, "Type": "String"}})
	case op == "GetSecretValue":
		reply(w, http.StatusOK, fields{"SecretString": caller.who, "VersionId": "1"})
	default:
		return s.serveSSO(w, r, request, body) || s.serveMetadata(w, r)
	}
	return true
}

// assume grants any role but one named "closed".
func (s *Services) assume(w http.ResponseWriter, request Request, caller string) {
	arn := request.Form.Get("RoleArn")
	parts := strings.Split(arn, ":")
	if len(parts) != 6 || parts[5] == "role/closed" {
		RefuseSTS(w, http.StatusForbidden, "AccessDenied", "not authorized to perform: sts:AssumeRole on resource: "+arn)
		return
	}
	issued := s.issueKey(parts[4], caller+" > "+strings.TrimPrefix(parts[5], "role/"))
	_, _ = fmt.Fprintf(w, "<R><%sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></R>",
		request.Op, issued.AccessKeyID, issued.SecretAccessKey, issued.SessionToken, issued.Expires.Format(time.RFC3339))
}

func (s *Services) serveSSO(w http.ResponseWriter, r *http.Request, request Request, body []byte) bool {
	switch portal := r.URL.Path == "/federation/credentials"; {
	case portal && r.Header.Get("X-Amz-Sso_bearer_token") != SSOToken:
		reply(w, http.StatusUnauthorized, fields{"__type": "UnauthorizedException", "message": "Session token not found or invalid"})
	case portal:
		issued := s.issueKey(request.Form.Get("account_id"), "sso > "+request.Form.Get("role_name"))
		reply(w, http.StatusOK, fields{"roleCredentials": fields{
			"accessKeyId": issued.AccessKeyID, "secretAccessKey": issued.SecretAccessKey, "sessionToken": issued.SessionToken, "expiration": issued.Expires.UnixMilli(),
		}})
	case r.URL.Path == "/token" && strings.Contains(string(body), RefreshToken):
		reply(w, http.StatusOK, fields{"accessToken": SSOToken, "expiresIn": 3600})
	default:
		return false
	}
	return true
}

// serveMetadata is an instance's service, in eu-south-1, and a container's.
func (s *Services) serveMetadata(w http.ResponseWriter, r *http.Request) bool {
	const roles = "/latest/meta-data/iam/security-credentials/"
	switch path := r.URL.Path; path {
	case "/latest/api/token":
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		_, _ = io.WriteString(w, "session")
	case "/latest/dynamic/instance-identity/document":
		reply(w, http.StatusOK, fields{"region": "eu-south-1"})
	case roles:
		_, _ = io.WriteString(w, "instance")
	case roles + "instance", "/container":
		issued := s.issueKey(Account, path[strings.LastIndex(path, "/")+1:])
		reply(w, http.StatusOK, fields{"Code": "Success", "AccessKeyId": issued.AccessKeyID, "SecretAccessKey": issued.SecretAccessKey, "Token": issued.SessionToken, "Expiration": issued.Expires})
	default:
		return false
	}
	return true
}
