package awsapi

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	algorithm    = "AWS4-HMAC-SHA256"
	dateLayout   = "20060102T150405Z"
	maxClockSkew = 5 * time.Minute

	codeUnsigned     = "MissingAuthenticationTokenException"
	codeIncomplete   = "IncompleteSignatureException"
	codeUnknownKey   = "UnrecognizedClientException"
	codeBadSignature = "InvalidSignatureException"
)

var authorization = regexp.MustCompile(`^` + algorithm +
	` Credential=([^/]+)/(\d{8})/([a-z0-9-]{1,63})/([a-z0-9-]{1,63})/aws4_request, ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$`)

// signature is what a request's Authorization header claims.
type signature struct {
	keyID, day, region, service string
	headers                     []string
	hex                         string
}

func parseSignature(r *http.Request) (signature, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return signature{}, Errorf(codeUnsigned, "The request is not signed. Use the credentials that holdfast dev printed.")
	}
	m := authorization.FindStringSubmatch(header)
	if m == nil {
		return signature{}, Errorf(codeIncomplete, "The Authorization header is not a Signature Version 4 with a region and a service.")
	}
	// Naming one long header many times would make the canonical request grow quadratically.
	headers := strings.Split(strings.ToLower(m[5]), ";")
	if len(slices.Compact(slices.Sorted(slices.Values(headers)))) < len(headers) {
		return signature{}, Errorf(codeIncomplete, "SignedHeaders names a header more than once.")
	}
	return signature{keyID: m[1], day: m[2], region: m[3], service: m[4], headers: headers, hex: m[6]}, nil
}

func (h *Handler) verify(s signature, r *http.Request, body []byte, now time.Time) error {
	if s.keyID != h.AccessKeyID || r.Header.Get("X-Amz-Security-Token") != "" {
		return Errorf(codeUnknownKey, "The security token included in the request is invalid. holdfast dev accepts only the access key that it issued, with no session token.")
	}
	date := r.Header.Get("X-Amz-Date")
	signedAt, err := time.Parse(dateLayout, date)
	if err != nil || !strings.HasPrefix(date, s.day) || !slices.Contains(s.headers, "host") {
		return Errorf(codeBadSignature, "The signature must cover the Host header, and its scope must have the day of X-Amz-Date.")
	}
	if now.Sub(signedAt).Abs() > maxClockSkew {
		return Errorf(codeBadSignature, "Signature expired: %s is more than %s from %s.", date, maxClockSkew, now.UTC().Format(dateLayout))
	}

	scope := []string{s.day, s.region, s.service, "aws4_request"}
	key := []byte("AWS4" + h.SecretAccessKey)
	for _, part := range scope {
		key = mac(key, part)
	}
	toSign := strings.Join([]string{algorithm, date, strings.Join(scope, "/"), digest(canonicalRequest(r, s.headers, body))}, "\n")
	if !hmac.Equal([]byte(s.hex), []byte(hex.EncodeToString(mac(key, toSign)))) {
		return Errorf(codeBadSignature, "The request signature does not match. Use the secret access key that holdfast dev printed.")
	}
	return nil
}

func canonicalRequest(r *http.Request, headers []string, body []byte) []byte {
	path := strings.ReplaceAll(escape(r.URL.EscapedPath()), "%2F", "/")
	lines := []string{r.Method, path, canonicalQuery(r.URL.Query())}
	for _, name := range headers {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	lines = append(lines, "", strings.Join(headers, ";"), digest(body))
	return []byte(strings.Join(lines, "\n"))
}

func canonicalQuery(query url.Values) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range slices.Sorted(slices.Values(query[name])) {
			pairs = append(pairs, escape(name)+"="+escape(value))
		}
	}
	return strings.Join(pairs, "&")
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func mac(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}
