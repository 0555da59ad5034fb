// Holdfast is the provider when Terraform or OpenTofu starts it, and the command line otherwise.
package main

import (
	"fmt"
	"os"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/cli"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/provider"
)

// version is set for a release, with -ldflags "-X main.version=1.2.3".
var version string

func main() {
	// A plugin is started without arguments. Programs that a plugin runs inherit the cookie too.
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" || len(os.Args) > 1 {
		os.Exit(cli.Run(version, os.Args[1:]))
	}
	if err := provider.Serve(version); err != nil {
		fmt.Fprintln(os.Stderr, "holdfast:", err)
		os.Exit(1)
	}
}
