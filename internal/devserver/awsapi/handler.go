package awsapi

import (
	"crypto/rand"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/meter"
)

const requestIDHeader = "X-Amzn-Requestid"

// Handler serves STS and the given services, in every region, to the holder of one access key.
type Handler struct {
	AccessKeyID     string
	SecretAccessKey string
	Services        []Service
	Meter           *meter.Meter
}

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(requestIDHeader, rand.Text())
	if err := h.serve(w, r); err != nil {
		writeError(w, r, err)
	}
}

func (h *Handler) serve(w http.ResponseWriter, r *http.Request) error {
	signed, err := parseSignature(r)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(h.Services, func(s Service) bool { return s.SigningName == signed.service })
	if index < 0 && signed.service != stsSigningName {
		return Errorf("UnsupportedService", "holdfast dev does not serve %s, only %s.", signed.service, h.served())
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	call := Call{Region: signed.region, Now: time.Now()}
	if err := h.verify(signed, r, body, call.Now); err != nil {
		return err
	}
	if index < 0 {
		return h.serveSTS(w, r, call, body)
	}

	service, target := h.Services[index], r.Header.Get("X-Amz-Target")
	prefix, name, _ := strings.Cut(target, ".")
	operation := service.Operations[name]
	if operation == nil || prefix != service.TargetPrefix || r.Method != http.MethodPost {
		return Errorf("UnknownOperationException", "holdfast dev does not serve the %s operation %q.", service.SigningName, target)
	}
	if !h.Meter.Admit(name, call.Region, service.Quotas[name]) {
		return Errorf("ThrottlingException", "Rate exceeded")
	}
	out, err := operation(call, body)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, out)
	return nil
}

// Refuse turns a request away before it reaches a Handler.
func Refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	w.Header().Set(requestIDHeader, rand.Text())
	writeError(w, r, &Error{status, strings.ReplaceAll(http.StatusText(status), " ", "") + "Exception", message})
}

func (h *Handler) served() string {
	var names []string
	for _, service := range h.Services {
		names = append(names, service.SigningName)
	}
	return strings.Join(names, ", ") + " and " + stsSigningName
}

// queryProtocolCodes are the query protocol's names for failures of authentication.
var queryProtocolCodes = map[string]string{
	codeUnsigned:     "MissingAuthenticationToken",
	codeUnknownKey:   "InvalidClientTokenId",
	codeBadSignature: "SignatureDoesNotMatch",
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		refusal = &Error{http.StatusInternalServerError, "InternalServerError", err.Error()}
	}
	if r.Header.Get("X-Amz-Target") != "" {
		writeJSON(w, refusal.Status, refusal)
		return
	}
	if code, ok := queryProtocolCodes[refusal.Code]; ok {
		refusal = &Error{http.StatusForbidden, code, refusal.Message}
	}
	w.Header().Set("X-Amzn-Errortype", refusal.Code) // for clients of the REST protocols
	writeXML(w, refusal.Status, struct {
		XMLName   xml.Name `xml:"ErrorResponse"`
		Error     *Error
		RequestID string `xml:"RequestId"`
	}{Error: refusal, RequestID: w.Header().Get(requestIDHeader)})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}

func writeXML(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(body) // fails only when the client has gone
}
