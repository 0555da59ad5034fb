package devserver

import (
	"testing"
	"testing/synctest"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
)

func TestACertificateFromTheFutureIsReissued(t *testing.T) {
	db, err := database.Open("")
	if err != nil {
		t.Fatal(err)
	}
	load := func(t *testing.T) identity {
		id, err := loadIdentity(db)
		if err != nil {
			t.Fatal(err)
		}
		return *id
	}
	first := load(t)
	if load(t) != first {
		t.Error("a valid identity changed")
	}
	synctest.Test(t, func(t *testing.T) { // in the year 2000
		second := load(t)
		if second.TLS == first.TLS || second.TLS.premature() {
			t.Error("the certificate is not valid yet")
		}
		if second.TLS = first.TLS; second != first {
			t.Error("the credentials changed")
		}
	})
}
