package ssm

import (
	"cmp"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
)

const maxBatch = 10

type parameterOutput struct {
	Name             string
	ARN              string
	Selector         string `json:",omitempty"`
	Type             parameterType
	DataType         dataType
	Value            string
	Version          int64
	LastModifiedDate awsapi.Time
}

type getInput struct {
	Name           string
	WithDecryption bool
}

type getOutput struct{ Parameter parameterOutput }

func (r *region) getParameter(in getInput) (*getOutput, error) {
	ref, err := r.parseReference(in.Name)
	if err != nil {
		return nil, err
	}
	holder, err := r.holderOf(ref.path)
	if err != nil {
		return nil, err
	}
	p := holder.find(ref.path)
	if p == nil {
		return nil, errNotFound
	}
	v := p.Latest
	if ref.selector != "" {
		if v = holder.selectVersion(p, ref.selector[1:]); v == nil {
			return nil, errNoVersion(p, ref.selector[1:])
		}
	}
	return &getOutput{r.output(ref, v, in.WithDecryption)}, nil
}

type getBatchInput struct {
	Names          []string
	WithDecryption bool
}

type getBatchOutput struct {
	Parameters        []parameterOutput
	InvalidParameters []string
}

func (r *region) getParameters(in getBatchInput) (*getBatchOutput, error) {
	names, err := batch(in.Names)
	if err != nil {
		return nil, err
	}
	out := &getBatchOutput{[]parameterOutput{}, []string{}}
	for _, name := range names {
		one, err := r.getParameter(getInput{name, in.WithDecryption})
		switch {
		case isDenial(err): // one denied name fails them all
			return nil, err
		case err != nil:
			out.InvalidParameters = append(out.InvalidParameters, name)
		default:
			out.Parameters = append(out.Parameters, one.Parameter)
		}
	}
	slices.SortStableFunc(out.Parameters, byName)
	return out, nil
}

// batch returns the distinct names of a batch call, in order.
func batch(names []string) ([]string, error) {
	err := checkRange("names", len(names), 1, maxBatch)
	for _, name := range names {
		err = cmp.Or(err, checkLength("names", name, 1, maxNameLength))
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), err
}

func isDenial(err error) bool {
	refusal, ok := errors.AsType[*awsapi.Error](err)
	return ok && refusal.Code == codeAccessDenied
}

func byName(a, b parameterOutput) int { return cmp.Compare(a.Name, b.Name) }

// selectVersion returns the version of p with this number or label, or nil.
func (r *region) selectVersion(p *parameter, selector string) *version {
	number, labelled := p.Labels[selector]
	if !labelled {
		number, _ = strconv.ParseInt(selector, 10, 64) // no version has the number 0
	}
	return r.version(p, number)
}

func errNoVersion(p *parameter, selector string) error {
	return awsapi.Errorf("ParameterVersionNotFound", "Systems Manager could not find version %s of %s. Verify the version and try again.", selector, p.Path.name())
}

func (r *region) output(ref reference, v *version, decrypt bool) parameterOutput {
	return parameterOutput{
		Name:             ref.name,
		ARN:              r.arn(ref.path),
		Selector:         ref.selector,
		Type:             v.Type,
		DataType:         v.DataType,
		Value:            v.reveal(ref.path, decrypt),
		Version:          v.Number,
		LastModifiedDate: awsapi.Time(v.Modified),
	}
}

// reveal returns the value, or fake ciphertext that is not derived from the value and differs between versions.
func (v *version) reveal(at path, decrypt bool) string {
	if decrypt || v.Type != typeSecureString {
		return v.Value
	}
	noise := sha512.Sum512(fmt.Append(nil, at, v.Number, v.Modified.UnixMilli()))
	return "AQICAHgA" + base64.StdEncoding.EncodeToString(noise[:])
}
