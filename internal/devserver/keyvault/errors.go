package keyvault

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// apiError is a refusal, as Key Vault words it.
type apiError struct {
	status  int
	Code    string     `json:"code"`
	Message string     `json:"message"`
	Inner   innerError `json:"innererror,omitzero"`
}

type innerError struct {
	Code string `json:"code"`
}

func (e *apiError) Error() string { return e.Code + ": " + e.Message }

func refusal(status int, code, inner, message string) *apiError {
	return &apiError{status, code, message, innerError{inner}}
}

func badParameter(format string, args ...any) error {
	return refusal(http.StatusBadRequest, "BadParameter", "", fmt.Sprintf(format, args...))
}

func notFound(name string) error {
	return refusal(http.StatusNotFound, "SecretNotFound", "", fmt.Sprintf("A secret with (name/id) %s was not found in this key vault.", name))
}

// conflict refuses a change that the secret's phase does not allow.
func conflict(name string, p phase) error {
	inner, state := "ObjectIsBeingDeleted", "being deleted"
	switch p {
	case deleted:
		inner, state = "ObjectIsDeletedButRecoverable", "in a deleted but recoverable state, and can only be recovered or purged"
	case recovering:
		inner, state = "ObjectIsBeingRecovered", "being recovered"
	case purging:
		state = "being purged"
	}
	return refusal(http.StatusConflict, "Conflict", inner, fmt.Sprintf("Secret %s is currently %s.", name, state))
}

// Refuse turns a request away before it reaches a vault.
func Refuse(w http.ResponseWriter, status int, message string) {
	writeError(w, refusal(status, strings.ReplaceAll(http.StatusText(status), " ", ""), "", message))
}

func writeError(w http.ResponseWriter, err error) {
	e, ok := errors.AsType[*apiError](err)
	if !ok {
		e = refusal(http.StatusInternalServerError, "InternalServerError", "", err.Error())
	}
	writeJSON(w, e.status, map[string]*apiError{"error": e})
}
