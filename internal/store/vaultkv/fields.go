package vaultkv

import (
	"encoding/json"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// A secret in Vault is a JSON object, and a Value is text. The two correspond one to one, so that a copy
// in either direction comes back the same:
//
//   - An object stands for its JSON in compact form, with sorted keys, as Terraform's jsonencode writes it.
//   - Any other text is the object {"value": text}.

const plainField = "value"

type fields = map[string]any

func encode(object fields) string {
	text, _ := json.Marshal(object) // it came from JSON
	return string(text)
}

// valueOf returns the text that represents an object.
func valueOf(object fields) store.Value {
	if text, plain := plainText(object); plain {
		return store.NewValue(text)
	}
	return store.NewValue(encode(object))
}

// objectOf is the inverse of valueOf.
func objectOf(value store.Value) fields {
	if object, stands := standsFor(value.Reveal()); stands {
		return object
	}
	return fields{plainField: value.Reveal()}
}

func plainText(object fields) (string, bool) {
	text, single := object[plainField].(string)
	if !single || len(object) != 1 {
		return "", false
	}
	_, taken := standsFor(text)
	return text, !taken
}

func standsFor(text string) (fields, bool) {
	var object fields
	if json.Unmarshal([]byte(text), &object) != nil || object == nil || encode(object) != text {
		return nil, false
	}
	_, plain := plainText(object)
	return object, !plain
}

func toJSON(value store.Value) string { return encode(objectOf(value)) }

// fromJSON converts a JSON object to a Value. It hides the decoder's errors, which would quote the text.
func fromJSON(text string) (store.Value, error) {
	var object fields
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return store.Value{}, errors.New(`a secret in Vault is a JSON object: write it like jsonencode({ password = ... })`)
	}
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if number, is := token.(json.Number); is && !survives(number) {
			return store.Value{}, errors.New("Vault would round a number in this object: make it a string") //nolint:staticcheck // a name
		}
	}
	return valueOf(object), nil
}

// survives reports whether Vault, which reads numbers as float64, gives this one back.
func survives(number json.Number) bool {
	float, _ := number.Float64()
	given, parsed := new(big.Rat).SetString(number.String())
	kept, _ := new(big.Rat).SetString(strconv.FormatFloat(float, 'g', -1, 64))
	return parsed && given.Cmp(kept) == 0
}
