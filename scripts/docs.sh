#!/bin/sh
# Writes the reference pages under docs with tfplugindocs, from the provider's schemas and the examples.
# Run it from the top of the checkout, as `make docs` does.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Given the schemas, tfplugindocs never downloads Terraform. It looks for them under hashicorp/holdfast.
go build -o "$work/terraform-provider-holdfast" ./cmd/holdfast
echo 'provider "holdfast" {}' >"$work/main.tf"
echo "provider_installation { dev_overrides { \"hashicorp/holdfast\" = \"$work\" } }" >"$work/terraformrc"
CHECKPOINT_DISABLE=1 TF_CLI_CONFIG_FILE="$work/terraformrc" \
	.peers/main/bin/terraform -chdir="$work" providers schema -json >"$work/schemas.json"

# It works on a copy, since it would delete docs/guides.
cp -R examples "$work"
go run github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0 generate \
	--provider-dir "$work" --provider-name holdfast --providers-schema "$work/schemas.json" >/dev/null
find docs -mindepth 1 -maxdepth 1 ! -name guides -exec rm -r {} +
cp -R "$work/docs" .
