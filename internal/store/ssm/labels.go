package ssm

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

var labelName = regexp.MustCompile(`^[a-zA-Z_.-][a-zA-Z0-9_.-]{0,99}$`)

// CheckLabel refuses what cannot be a label.
func CheckLabel(label string) error {
	if !labelName.MatchString(label) || reservedPrefix.MatchString(label) {
		return fmt.Errorf("%q is not a label: use up to 100 letters, digits and _ . - and do not begin with a digit, aws or ssm", label)
	}
	return nil
}

// Label implements store.Labeler.
func (s *Store) Label(ctx context.Context, name, label, version string) error {
	output, err := amazon.Send(ctx, s.service.Call("ssm:LabelParameterVersion", name+":"+version), s.ssm.LabelParameterVersion,
		&awsssm.LabelParameterVersionInput{Name: &name, Labels: []string{label}, ParameterVersion: new(number(version))})
	if err != nil {
		return err
	}
	if len(output.InvalidLabels) > 0 { // AWS reports an invalid label in a successful response
		return fmt.Errorf("AWS refused the label %q\nChoose another", label)
	}
	return store.Retry(ctx, func() error {
		secret, err := s.get(ctx, store.Query{Name: name, Label: label})
		if errors.Is(err, store.ErrNotFound) || err == nil && secret.Version != version {
			return store.Temporary(fmt.Errorf("AWS does not show the label %s on version %s of %s yet", label, version, name))
		}
		return err
	})
}

// Unlabel implements store.Labeler.
func (s *Store) Unlabel(ctx context.Context, name, label, version string) error {
	_, err := amazon.Send(ctx, s.service.Call("ssm:UnlabelParameterVersion", name+":"+version), s.ssm.UnlabelParameterVersion,
		&awsssm.UnlabelParameterVersionInput{Name: &name, Labels: []string{label}, ParameterVersion: new(number(version))})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
