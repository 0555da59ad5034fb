package secretsmanager

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
)

const maxTags = 50

var tagPattern = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+@-]*$`)

type tag struct{ Key, Value string }

func (t tag) check() error {
	switch {
	case !tagPattern.MatchString(t.Key + t.Value):
		return awsapi.Errorf(codeInvalidRequest, "Request rejected by the downstream tagging service. Please check that you're only using allowed characters.")
	case strings.HasPrefix(strings.ToLower(t.Key), "aws:"):
		return awsapi.Errorf(codeInvalidRequest, "Tag keys that begin with aws: are reserved.")
	}
	return cmp.Or(checkText("tags.member.key", t.Key, 1, 128), checkText("tags.member.value", t.Value, 0, 256))
}

func (s *secret) addTags(tags []tag) error {
	if s.Tags == nil && len(tags) > 0 {
		s.Tags = map[string]string{}
	}
	for _, t := range tags {
		if err := t.check(); err != nil {
			return err
		}
		s.Tags[t.Key] = t.Value
	}
	if len(s.Tags) > maxTags {
		return awsapi.Errorf(codeInvalidParameter, "A secret can have a maximum of %d tags.", maxTags)
	}
	return nil
}

// tagList is in no fixed order. As on AWS, it is nil only for a secret that never had a tag.
func (s *secret) tagList() []tag {
	if s.Tags == nil {
		return nil
	}
	list := []tag{}
	for key, value := range s.Tags {
		list = append(list, tag{key, value})
	}
	return list
}

type tagsInput struct {
	target
	Tags    []tag
	TagKeys []string
}

func (r *region) tagResource(in tagsInput) (struct{}, error) {
	_, err := r.change(in.target, func(s *secret) error { return s.addTags(in.Tags) })
	return struct{}{}, err
}

func (r *region) untagResource(in tagsInput) (struct{}, error) {
	_, err := r.change(in.target, func(s *secret) (err error) {
		for _, key := range in.TagKeys {
			err = cmp.Or(err, tag{Key: key}.check())
			delete(s.Tags, key)
		}
		return err
	})
	return struct{}{}, err
}
