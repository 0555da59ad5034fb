package secretsmanager

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
)

func scratchRegion() *region {
	return openRegion(database.Scratch(), awsapi.Call{Region: "us-east-1", Now: time.Now()}, 0)
}

func numbered(n int) versionInput {
	return versionInput{value{SecretString: new("x")}, new(fmt.Sprintf("%032d", n))}
}

func fill(t testing.TB, r *region, n int) {
	t.Helper()
	for i := range n {
		if _, err := r.createSecret(createInput{Name: fmt.Sprintf("%06d", i), versionInput: numbered(0)}); err != nil {
			t.Fatal(err)
		}
	}
}

func size[T any](table database.Table[T]) (n int) {
	for range table.Scan("", "", database.Ascending) {
		n++
	}
	return n
}

func TestOldDeprecatedVersionsAreCollected(t *testing.T) {
	r, a := scratchRegion(), target{"000000"}
	put := func(n int) error {
		_, err := r.putSecretValue(putInput{target: a, versionInput: numbered(n)})
		return err
	}
	fill(t, r, 1)
	_, err := r.updateSecretVersionStage(moveInput{target: a, VersionStage: "kept", To: numbered(0).ClientRequestToken})
	for n := 1; n < maxVersions; n++ {
		err = errors.Join(err, put(n))
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := put(maxVersions); err == nil || !strings.HasPrefix(err.Error(), codeLimitExceeded) {
		t.Fatalf("got %v, want the quota's refusal", err)
	}
	r.values.Delete(valueKey(a.SecretID, numbered(maxVersions).versionID())) // a scratch transaction is not undone

	r.Now = r.Now.Add(25 * time.Hour)
	if err := put(maxVersions); err != nil || size(r.values) != keptVersions {
		t.Fatalf("got %v and %d values", err, size(r.values))
	}
	for n, want := range map[int]bool{0: true, 1: false, 51: false, 52: true} {
		if _, err := r.getSecretValue(getInput{target: a, VersionID: numbered(n).ClientRequestToken}); (err == nil) != want {
			t.Errorf("version %d: got %v, want kept to be %v", n, err, want)
		}
	}
}

func TestTheEndOfTheWindowLeavesNoTrace(t *testing.T) {
	const n = sweepSize + 1
	r := scratchRegion()
	fill(t, r, n)
	for i := range n {
		if _, err := r.deleteSecret(deleteInput{target: target{fmt.Sprintf("%06d", i)}, Days: new(7)}); err != nil {
			t.Fatal(err)
		}
	}
	r.Now = r.Now.Add(7*24*time.Hour - time.Second)
	if r.sweep(); r.count() != n {
		t.Fatalf("%d are left before the window ends", r.count())
	}
	r.Now = r.Now.Add(time.Second)
	if _, err := r.restoreSecret(target{"000000"}); !errors.Is(err, errNotFound) {
		t.Errorf("a restore after the window: got %v", err)
	}
	fill(t, r, 1) // takes the name before any sweep
	r.sweep()
	if got := fmt.Sprint(r.count(), size(r.secrets), size(r.values), size(r.index)); got != "1 1 1 2" {
		t.Errorf("got a count, secrets, values and index of %s", got)
	}
}

func TestARegionFillsUp(t *testing.T) {
	r := scratchRegion()
	r.setCount(maxSecrets - 1)
	fill(t, r, 1)
	if _, err := r.createSecret(createInput{Name: "a"}); err == nil || !strings.HasPrefix(err.Error(), codeLimitExceeded) {
		t.Errorf("got %v, want the quota's refusal", err)
	}
}

// BenchmarkCalls shows that a call costs about the same in a region of any size.
func BenchmarkCalls(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		r := scratchRegion()
		fill(b, r, n)
		a := target{r.secrets.Get("000500").ARN}
		for name, call := range map[string]func() (any, error){
			"get":    func() (any, error) { return r.getSecretValue(getInput{target: a}) },
			"change": func() (any, error) { r.sweep(); return r.tagResource(tagsInput{target: a}) },
			"page":   func() (any, error) { return r.listSecrets(listInput{}) },
			"prefix": func() (any, error) { return r.listSecrets(listInput{Filters: filters{{keyName, []string{"0005"}}}}) },
		} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					if _, err := call(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
