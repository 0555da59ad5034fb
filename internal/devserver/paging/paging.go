// Package paging cuts listings into pages as the real services do: a page covers a fixed number of
// records, whether or not they turn out to be wanted, so it may be short or empty and still have a
// successor.
package paging

import (
	"encoding/base64"
	"errors"
	"iter"
	"strings"
)

// ErrToken reports a token that no listing issued.
var ErrToken = errors.New("the paging token is not valid")

const tokenMark = "after:"

// Request asks for one page.
type Request struct {
	Token string // from the page before; empty for the first
	Size  int
	// EmptyFirst begins a listing of more than one page with an empty page, to catch a client that stops at an empty page.
	EmptyFirst bool
}

// Page returns the requested records, and the token for the next page if there is one. scan yields
// the records beyond a key, or all of them when the key is empty.
func Page[T any](request Request, scan func(after string) iter.Seq2[string, T]) (records []T, next string, err error) {
	var last string
	if request.Token != "" {
		if last, err = decode(request.Token); err != nil {
			return nil, "", err
		}
	}
	for key, record := range scan(last) {
		if len(records) == request.Size {
			if request.EmptyFirst && request.Token == "" {
				return nil, encode(""), nil
			}
			return records, encode(last), nil
		}
		records, last = append(records, record), key
	}
	return records, "", nil
}

func encode(key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(tokenMark + key))
}

func decode(token string) (string, error) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	key, marked := strings.CutPrefix(string(text), tokenMark)
	if err != nil || !marked {
		return "", ErrToken
	}
	return key, nil
}
