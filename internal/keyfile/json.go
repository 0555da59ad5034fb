package keyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

func writeJSON(entries []entry) ([]byte, error) {
	texts := make(map[string]string, len(entries))
	for _, e := range entries {
		texts[e.name] = e.value.Reveal()
	}
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(texts)
	return file.Bytes(), err
}

// jsonReader goes token by token, which shows duplicates, lines and each number's spelling.
type jsonReader struct {
	decoder *json.Decoder
	text    string
	line    int // of the last token
	into    *collector
}

func readJSON(text string, into *collector) error {
	r := &jsonReader{json.NewDecoder(strings.NewReader(text)), text, 1, into}
	r.decoder.UseNumber()
	token, err := r.next()
	if err != nil {
		return err
	}
	if token != json.Delim('{') {
		return errNotObject
	}
	if err := r.members(outermost()); err != nil {
		return err
	}
	if r.advance() != "" {
		return errorAt(r.line, "text follows the end of the object")
	}
	return nil
}

// advance counts the lines up to the next token, which cannot span any, and returns the unread text
// without its leading space.
func (r *jsonReader) advance() string {
	rest := r.text[r.decoder.InputOffset():]
	r.line += strings.Count(rest[:len(rest)-len(strings.TrimLeft(rest, " \t\n,:"))], "\n")
	return strings.TrimLeft(rest, " \t\n")
}

// next returns a token. The library's errors quote the text, so they are not passed on.
func (r *jsonReader) next() (json.Token, error) {
	r.advance()
	start := r.decoder.InputOffset()
	token, err := r.decoder.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errorAt(r.line, "the JSON ends early")
	case err != nil:
		return nil, errorAt(r.line, "not valid JSON\n"+
			`look for a missing or extra comma, a comment, text outside double quotes, or a line break or lone \ in a string`)
	case hasHalfPair(r.text[start:r.decoder.InputOffset()]):
		return nil, errorAt(r.line, `a \u escape is half of a surrogate pair`)
	}
	return token, nil
}

var (
	wholeEscape = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)
	surrogate   = regexp.MustCompile(`(?i)\\ud[89a-f]`)
)

// hasHalfPair finds what the library would silently turn into U+FFFD.
func hasHalfPair(source string) bool {
	return strings.Contains(source, `\u`) && surrogate.MatchString(wholeEscape.ReplaceAllLiteralString(source, ""))
}

// members reads up to the end of an object.
func (r *jsonReader) members(in object) error {
	for {
		token, err := r.next()
		name, ok := token.(string)
		if !ok {
			return err // or the closing brace
		}
		key, err := r.into.member(in, r.line, name)
		if err != nil {
			return err
		}
		if err := r.value(in, r.line, key); err != nil {
			return err
		}
	}
}

func (r *jsonReader) value(in object, line int, key string) error {
	token, err := r.next()
	if err != nil {
		return err
	}
	switch token {
	case nil:
		return noValue(line, key)
	case json.Delim('['):
		return isList(line, key)
	case json.Delim('{'):
		child, err := in.child(line, key)
		if err != nil {
			return err
		}
		if err := r.members(child); err != nil || len(child.lines) > 0 {
			return err
		}
		return noValue(line, key)
	}
	return r.into.add(line, key, fmt.Sprint(token))
}
