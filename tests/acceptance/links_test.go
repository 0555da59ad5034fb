package acceptance

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

var (
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notSlug = regexp.MustCompile(`[^\w -]`)
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		for _, page := range pages {
			text, _ := os.ReadFile(page)
			for _, match := range link.FindAllStringSubmatch(string(text), -1) {
				target := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page)))
				_, err := os.Stat(target)
				content, _ := os.ReadFile(target)
				anchored := strings.Contains(string(content), `<a id="`+match[2]+`">`)
				if err != nil || match[2] != "" && !anchored && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(content), -1), func(title []string) bool {
					return strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
				}) {
					t.Errorf("%s: %s leads nowhere", page, match[0])
				}
			}
		}
	}
}
