package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	// Both tools read their CLI configuration as HCL 1. HCL 2 rejects valid files, such as any with
	// an entry in dev_overrides.
	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/printer"
	"github.com/hashicorp/hcl/hcl/token"
)

// Obstacle is a provider_installation block under which init cannot install from the mirror.
type Obstacle struct {
	File string // where the block is

	mirror   Mirror
	settings ast.ObjectList    // the tool's whole configuration, from all its files
	methods  *ast.ObjectList   // the block's body, within settings
	unlisted bool              // no method offers the provider from the mirror
	direct   []*ast.ObjectList // methods that would ask a registry for it, which fails the init
}

// Obstacle reads the tool's CLI configuration, and returns nil if init will find the provider.
func (m Mirror) Obstacle(tool Tool) (*Obstacle, error) {
	files, err := tool.configFiles()
	if err != nil {
		return nil, err
	}
	obstacle := &Obstacle{mirror: m, unlisted: true}
	for _, file := range files {
		if err := obstacle.read(file); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", file, err)
		}
	}
	if obstacle.methods == nil || !obstacle.unlisted && len(obstacle.direct) == 0 {
		return nil, nil
	}
	return obstacle, nil
}

func (o *Obstacle) read(file string) error {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var root ast.Node
	if err := hcl.Unmarshal(text, &root); err != nil { // Parse refuses a repeated argument, which the tools accept
		return err
	}
	for _, item := range root.(*ast.ObjectList).Items {
		o.settings.Add(item)
		if body := blockBody(item); body != nil && keyOf(item) == "provider_installation" && o.methods == nil {
			o.File, o.methods = file, body
			if err := o.readMethods(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Obstacle) readMethods() error {
	for _, item := range o.methods.Items {
		kind, body := keyOf(item), blockBody(item)
		if body == nil || kind != "direct" && kind != "filesystem_mirror" {
			continue
		}
		var method struct {
			Path             string
			Include, Exclude []string
		}
		if err := hcl.DecodeObject(&method, item.Val); err != nil {
			return err
		}
		switch {
		case len(method.Include) > 0 && !matchesSource(method.Include), matchesSource(method.Exclude):
		case kind == "direct":
			o.direct = append(o.direct, body)
		case sameFolder(method.Path, string(o.mirror)):
			o.unlisted = false
		}
	}
	return nil
}

// Remedy says what to add to the block.
func (o *Obstacle) Remedy() string {
	var steps []string
	if o.unlisted {
		steps = append(steps, "add this at the end of that block:\n\n"+o.mirrorMethod())
	}
	if len(o.direct) > 0 {
		steps = append(steps, "add this to its direct block (or the address to the exclude list that it has):\n\n  "+exclusion+"\n")
	}
	return strings.Join(steps, "\nand ")
}

// Remedied returns the user's whole configuration with the remedy applied, as one file: a tool that
// is given ConfigVariable reads no other. It may hold registry tokens.
func (o *Obstacle) Remedied() ([]byte, error) {
	if o.unlisted {
		o.methods.Add(parseItem(o.mirrorMethod()))
	}
	for _, body := range o.direct {
		body.Add(parseItem(exclusion)) // HCL 1 joins a repeated list to the first
	}
	o.unlisted, o.direct = false, nil

	// Items that came from JSON would be printed as assignments, which the tools refuse for blocks.
	ast.Walk(&o.settings, func(node ast.Node) (ast.Node, bool) {
		if item, ok := node.(*ast.ObjectItem); ok && blockBody(item) != nil {
			item.Assign = token.Pos{}
		}
		return node, true
	})
	var text bytes.Buffer
	err := printer.Fprint(&text, &o.settings)
	return append(text.Bytes(), '\n'), err
}

const exclusion = `exclude = ["` + Source + `"]`

func (o *Obstacle) mirrorMethod() string {
	// HCL 1 does not unescape what follows "${", so the dollar is written as an escape.
	folder := strings.ReplaceAll(strconv.Quote(string(o.mirror)), "${", `\u0024{`)
	return fmt.Sprintf("  filesystem_mirror {\n    path    = %s\n    include = [%q]\n  }\n", folder, Source)
}

// parseItem parses text that this package wrote.
func parseItem(text string) *ast.ObjectItem {
	file, err := hcl.Parse(text)
	if err != nil {
		panic(err)
	}
	return file.Node.(*ast.ObjectList).Items[0]
}

func keyOf(item *ast.ObjectItem) string {
	return strings.Trim(item.Keys[0].Token.Text, `"`)
}

func blockBody(item *ast.ObjectItem) *ast.ObjectList {
	if object, ok := item.Val.(*ast.ObjectType); ok {
		return object.List
	}
	return nil
}

// matchesSource reports whether a pattern such as "holdfast.internal/*/*" covers the provider. One
// without a host, such as "*/*", means the tool's default registry.
func matchesSource(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), Source)
		return matched
	})
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
