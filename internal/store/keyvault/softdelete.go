package keyvault

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Key Vault answers a delete or a recovery at once and finishes it later. Meanwhile the secret can be
// absent from both the live and the deleted ones, and writes to its name are conflicts.

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, current store.Secret, _ store.Attrs) error {
	_, err := s.softDelete(ctx, current)
	return err
}

// softDelete returns once reads no longer find the version, so that a create that follows does not mistake a secret
// that is being deleted for a live one.
func (s *Store) softDelete(ctx context.Context, current store.Secret) (azsecrets.DeletedSecret, error) {
	var response azsecrets.DeleteSecretResponse
	err := s.call(ctx, request{needs: toDelete, name: current.Name}, func() (err error) {
		response, err = s.client.DeleteSecret(ctx, current.Name, nil)
		return err
	})
	if err == nil || errors.Is(err, store.ErrNotFound) { // ErrNotFound can follow an attempt whose reply was lost
		err = store.Retry(ctx, func() error {
			found, err := s.Read(ctx, store.Query{Name: current.Name, Known: current.Stamp})
			if err == nil && found.Version == current.Version {
				return store.Temporary(fmt.Errorf("%s is still being deleted", current.Name))
			}
			return err
		})
	}
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return response.DeletedSecret, err
}

// Purge implements store.Recycler.
func (s *Store) Purge(ctx context.Context, current store.Secret) error {
	deleted, err := s.softDelete(ctx, current)
	if err != nil {
		return err
	}
	// The recovery level shows purge protection without a call to the management plane.
	if deleted.Attributes == nil { // it had been deleted before
		if found, err := s.client.GetDeletedSecret(ctx, current.Name, nil); err == nil {
			deleted = found.DeletedSecret
		}
	}
	level := orZero(orZero(deleted.Attributes).RecoveryLevel)
	switch {
	case level == "Purgeable": // the vault has no soft delete
		return nil
	case level != "" && !strings.Contains(level, "Purgeable"):
		return fmt.Errorf("%s is %w until %s", current.Name, store.ErrProtected, dateText(deleted.ScheduledPurgeDate))
	}
	// Until the delete has finished, "not found" from a purge would not mean that it is gone.
	err = store.Retry(ctx, func() error {
		_, err := s.Deleted(ctx, current.Name)
		if errors.Is(err, store.ErrNotFound) {
			return store.Temporary(fmt.Errorf("%s is still being deleted", current.Name))
		}
		return err
	})
	if err == nil {
		err = s.call(ctx, request{needs: toPurge, name: current.Name}, func() error {
			_, err := s.client.PurgeDeletedSecret(ctx, current.Name, nil)
			return err
		})
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%s is deleted, but stays recoverable until it is purged (`az keyvault secret purge`): %w", current.Name, err)
	}
	return nil
}

// Deleted implements store.Recycler.
func (s *Store) Deleted(ctx context.Context, name string) (store.Secret, error) {
	var response azsecrets.GetDeletedSecretResponse
	err := s.call(ctx, request{needs: toGetDeleted, name: name}, func() (err error) {
		response, err = s.client.GetDeletedSecret(ctx, name, nil)
		return err
	})
	return s.secret(name, azsecrets.Secret{ID: response.ID, Attributes: response.Attributes, ContentType: response.ContentType, Tags: response.Tags}), err
}

// Recover implements store.Recycler.
func (s *Store) Recover(ctx context.Context, name string) (secret store.Secret, err error) {
	var response azsecrets.RecoverDeletedSecretResponse
	err = s.call(ctx, request{needs: toRecover, name: name}, func() (err error) {
		response, err = s.client.RecoverDeletedSecret(ctx, name, nil)
		return err
	})
	// ErrNotFound may mean that an earlier attempt, whose reply was lost, has already recovered the secret.
	if err != nil && (!errors.Is(err, store.ErrNotFound) || !errors.Is(err, store.ErrMayHaveWritten)) {
		return secret, err
	}
	query := store.Query{Name: name, Known: s.secret(name, response.Secret).Stamp}
	return store.AwaitRecovery(ctx, func() (store.Secret, error) { return s.Read(ctx, query) })
}
