package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ConditionalWriter is a store whose service can make a write depend on the current version.
type ConditionalWriter interface {
	// WriteIf is Write, but must add no version and return ErrConflict unless current is still the current version.
	WriteIf(ctx context.Context, current Secret, value Value, metadata Metadata) (Secret, error)
}

// WriteIf adds a version only if nobody has written since current was read. Otherwise it returns ErrConflict, and the
// other writer's value is the current one.
//
// Where the service has no such write, WriteIf compares the list of versions before and after. If someone wrote in
// between, it writes their value again, so readers may see this value for a moment.
func WriteIf(ctx context.Context, s Store, current Secret, value Value, metadata Metadata) (Secret, error) {
	if writer, can := s.(ConditionalWriter); can {
		return writer.WriteIf(ctx, current, value, metadata)
	}
	before, err := s.Versions(ctx, current.Name)
	if err != nil {
		return Secret{}, err
	}
	latest, err := s.Read(ctx, Query{Name: current.Name, Known: current.Stamp})
	if err != nil {
		return Secret{}, err
	}
	if !latest.Is(current.Stamp) {
		return Secret{}, Conflict(current)
	}
	written, err := s.Write(ctx, current, value, metadata)
	if err != nil {
		return written, err
	}

	ctx, cancel := WithGrace(ctx)
	defer cancel()
	theirs, found, err := overwritten(ctx, s, before, written)
	if err == nil && found {
		if _, err = WriteIf(ctx, s, written, theirs.Value, theirs.Metadata); err == nil || errors.Is(err, ErrConflict) {
			return Secret{}, Conflict(current)
		}
	}
	if err != nil {
		err = MayHaveWritten(fmt.Errorf("version %s of %s may have replaced another writer's value: check its history\n%w", written.Version, current.Name, err))
	}
	return written, err
}

// overwritten returns the newest value that someone else wrote after the listed versions, and that is no longer current.
func overwritten(ctx context.Context, s Store, before []Secret, written Secret) (_ Secret, found bool, _ error) {
	after, err := s.Versions(ctx, written.Name)
	others := slices.DeleteFunc(after, func(version Secret) bool {
		return version.Version == written.Version || slices.ContainsFunc(before, func(old Secret) bool { return old.Version == version.Version })
	})
	if err != nil || len(others) == 0 {
		return Secret{}, false, err
	}
	latest, err := s.Read(ctx, Query{Name: written.Name, Parts: WithAttrs | WithTags, Known: written.Stamp})
	if err != nil {
		return Secret{}, false, err
	}
	for _, other := range others {
		if other.Version == latest.Version {
			continue
		}
		theirs, err := s.Read(ctx, Query{Name: written.Name, Version: other.Version, Parts: WithValue})
		if err == nil && !theirs.Value.Present() {
			err = errors.New("the store withholds their version")
		}
		if err != nil || !theirs.Value.Equal(written.Value) { // an equal value comes from a retry of this write
			theirs.Metadata = latest.Metadata
			return theirs, err == nil, err
		}
	}
	return Secret{}, false, nil
}

// Conflict returns the ErrConflict for a write that expected current to be the latest version.
func Conflict(current Secret) error {
	return fmt.Errorf("%w %s after version %s was read, and their value stays\nLook at it, and run this again", ErrConflict, current.Name, current.Version)
}
