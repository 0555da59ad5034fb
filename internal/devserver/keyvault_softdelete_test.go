package devserver_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
)

func TestSoftDeletePhases(t *testing.T) {
	ctx := t.Context()
	type call func(*azsecrets.Client) string
	var (
		read        call = func(c *azsecrets.Client) string { return vaultCode(c.GetSecret(ctx, "a", "", nil)) }
		readDeleted call = func(c *azsecrets.Client) string { return vaultCode(c.GetDeletedSecret(ctx, "a", nil)) }
		remove      call = func(c *azsecrets.Client) string { return vaultCode(c.DeleteSecret(ctx, "a", nil)) }
		restore     call = func(c *azsecrets.Client) string { return vaultCode(c.RecoverDeletedSecret(ctx, "a", nil)) }
		purge       call = func(c *azsecrets.Client) string { return vaultCode(c.PurgeDeletedSecret(ctx, "a", nil)) }
		write       call = func(c *azsecrets.Client) string {
			return vaultCode(c.SetSecret(ctx, "a", azsecrets.SetSecretParameters{Value: new("x")}, nil))
		}
	)
	const gone, deleting, recovering = "404 SecretNotFound", "409 ObjectIsBeingDeleted", "409 ObjectIsBeingRecovered"
	for name, test := range map[string]struct {
		finished, begun []call
		want            []string // from read, readDeleted, write, remove and purge
	}{
		"being deleted":   {nil, []call{remove}, []string{gone, gone, deleting, gone, deleting}},
		"deleted":         {[]call{remove}, nil, []string{gone, "", "409 ObjectIsDeletedButRecoverable", gone, ""}},
		"being recovered": {[]call{remove}, []call{restore}, []string{gone, gone, recovering, recovering, recovering}},
		"recovered":       {[]call{remove, restore}, nil, []string{"", gone, "", "", deleting}},
		"being purged":    {[]call{remove}, []call{purge}, []string{gone, "", deleting, gone, deleting}},
		"purged":          {[]call{remove, purge}, nil, []string{gone, gone, "", "", deleting}},
	} {
		t.Run(name, func(t *testing.T) {
			// A restart with a long Settle holds the secret in the phase that is begun next.
			options := devserver.Options{DataFile: filepath.Join(t.TempDir(), "dev.db")}
			quick := must(devserver.Start(options))
			for _, step := range append([]call{write}, test.finished...) {
				equal(t, step(vaultClient(quick.Connection(), vaultURL)), "")
			}
			equal(t, quick.Close(), nil)
			options.Settle = time.Hour
			client := vaultClient(start(t, options).Connection(), vaultURL)
			for _, step := range test.begun {
				equal(t, step(client), "")
			}
			equal(t, []string{read(client), readDeleted(client), write(client), remove(client), purge(client)}, test.want)
		})
	}
}

func TestRecoveryKeepsVersionsAndPurgeDropsThem(t *testing.T) {
	ctx, client := t.Context(), vaultClient(start(t, devserver.Options{Settle: 50 * time.Millisecond}).Connection(), vaultURL)
	set(t, client, "a", "one")
	newest := set(t, client, "a", "two")

	deleted := must(client.DeleteSecret(ctx, "a", nil))
	equal(t, deleted.Value, nil)
	equal(t, *deleted.RecoveryID, vaultURL+"/deletedsecrets/a")
	equal(t, deleted.ScheduledPurgeDate.Sub(*deleted.DeletedDate), 90*24*time.Hour)
	eventually(t, func() bool { return errOf(client.RecoverDeletedSecret(ctx, "a", nil)) == nil })
	eventually(t, func() bool { return len(versionsOf(t, client, "a")) == 2 })
	equal(t, must(client.GetSecret(ctx, "a", "", nil)).Secret, newest)

	must(client.DeleteSecret(ctx, "a", nil))
	eventually(t, func() bool { return errOf(client.PurgeDeletedSecret(ctx, "a", nil)) == nil })
	eventually(t, func() bool {
		return errOf(client.SetSecret(ctx, "a", azsecrets.SetSecretParameters{Value: new("three")}, nil)) == nil
	})
	equal(t, len(versionsOf(t, client, "a")), 1)
}

func TestPurgeProtection(t *testing.T) {
	c := start(t, devserver.Options{PurgeProtection: []string{"My-Vault"}}).Connection()
	for url, want := range map[string][]string{
		vaultURL:                        {"Recoverable", "403 Forbidden"},
		"https://other.vault.azure.net": {"Recoverable+Purgeable", ""},
	} {
		client := vaultClient(c, url)
		level := *set(t, client, "a", "x").Attributes.RecoveryLevel
		must(client.DeleteSecret(t.Context(), "a", nil))
		equal(t, []string{level, vaultCode(client.PurgeDeletedSecret(t.Context(), "a", nil))}, want)
	}
}

func TestPurgedSecretsAddNoPages(t *testing.T) {
	c := start(t, devserver.Options{Settle: time.Nanosecond}).Connection()
	client := vaultClient(c, vaultURL)
	for _, name := range []string{"a", "b"} {
		set(t, client, name, "x")
		must(client.DeleteSecret(t.Context(), name, nil))
		eventually(t, func() bool { return errOf(client.PurgeDeletedSecret(t.Context(), name, nil)) == nil })
	}
	token := bearer(t, c.Azure, "https://vault.azure.net")
	eventually(t, func() bool {
		return sendAzure(t, c.Azure, token, "GET /secrets?api-version=7.4&maxresults=1", "").body == `{"value":[],"nextLink":null}`+"\n"
	})
}
