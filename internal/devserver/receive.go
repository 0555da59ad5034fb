package devserver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
	"unicode/utf8"
)

const (
	maxBodyBytes   = 1 << 20
	maxHeaderBytes = 64 << 10
	// defaultReadTimeout is long for loopback, so that a busy machine does not trip it.
	defaultReadTimeout = 10 * time.Second
)

// A refuser turns a request away in its protocol's form.
type refuser func(w http.ResponseWriter, r *http.Request, status int, message string)

// receive passes on only requests whose body is whole, within the limit, and text.
func receive(next http.Handler, refuse refuser) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r)
		switch {
		case errors.As(err, new(*http.MaxBytesError)):
			refuse(w, r, http.StatusRequestEntityTooLarge, fmt.Sprintf("The request body is over %d bytes.", maxBodyBytes))
		case errors.Is(err, os.ErrDeadlineExceeded):
			refuse(w, r, http.StatusRequestTimeout, "The request body did not arrive in time.")
		case err != nil:
			refuse(w, r, http.StatusBadRequest, "The request body is cut short or badly chunked.")
		case !utf8.Valid(body): // the JSON decoder would silently change such a value
			refuse(w, r, http.StatusBadRequest, "The request body is not UTF-8.")
		default:
			received := *r
			received.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, &received)
		}
	})
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, &http.MaxBytesError{Limit: maxBodyBytes}
	}
	return io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
}
