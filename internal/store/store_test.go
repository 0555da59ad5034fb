package store_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func TestValuePrintsAsRedacted(t *testing.T) {
	value := store.NewValue("hunter2")
	holder := struct {
		Exported store.Secret
		hidden   store.Value
	}{store.Secret{Value: value}, value}

	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, strings.Repeat(verb, 4), value, &value, holder, &holder)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value, "holder", holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value, "holder", holder)
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.Contains(text, "hunter2") || strings.Contains(text, "68756e746572") || !strings.Contains(text, "(redacted)") {
		t.Error(text)
	}
}

func TestScrub(t *testing.T) {
	for _, test := range []struct {
		value, message string
		withheld       bool
	}{
		{"pw", "bad value: pw", true},
		{"a long and secret value", "bad value: a long and se...", true},
		{"a\n\"b\"\n<c>", `bad value: a\n\"b\"\n<c>`, true},
		{"é/ü&ö", "bad value: %C3%A9%2F%C3%BC%26%C3%B6", true},
		{"hunter2", "bad value: aHVudGVyMg==", true},
		{" pw\n", "bad value: 'pw'", true},
		{"a long and secret value", "Rate exceeded", false},
		{"", "Rate exceeded", false},
	} {
		if got := store.NewValue(test.value).Scrub(test.message); (got != test.message) != test.withheld {
			t.Errorf("%q in %q gives %q", test.value, test.message, got)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90d": 90 * store.Day, "1d12h": 36 * time.Hour, "1.5h": 90 * time.Minute, "2s": 2 * time.Second, "36500d": 36500 * store.Day,
		"": 0, "0": 0, "0d": 0, "-1h": 0, "1d-1h": 0, "90": 0, "d": 0, "1w": 0, "1.5d": 0, "1ms": 0, "36501d": 0, "99999d2562047h": 0,
	} {
		got, err := store.ParseDuration(text)
		if got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
		if again, _ := store.ParseDuration(store.FormatDuration(got)); again != got {
			t.Errorf("%q comes back as %v", text, again)
		}
	}
}

func TestRetryReportsTheLastCause(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	first := true
	err := store.Retry(ctx, func() error {
		if first {
			first = false
			return store.Temporary(store.ErrDenied)
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, store.ErrDenied) || !strings.HasPrefix(err.Error(), "timed out") {
		t.Error(err)
	}
}
