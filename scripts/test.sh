#!/bin/sh
# Installs the peers and runs every test. Outside CI, it runs what it can without an installer.
set -eu

peers=0
sh scripts/peers.sh .peers main old incumbents release || peers=$?
if [ "$peers" -ne 0 ] && { [ "$peers" -ne 3 ] || [ -n "${CI:-}" ]; }; then
	exit "$peers"
fi

status=0
# The acceptance tests build the provider themselves, with the race detector where they test concurrency.
go list ./... | grep -v '/tests/acceptance$' | xargs go test -race -timeout 60m || status=1
go test -timeout 60m -parallel "$((2 * $(getconf _NPROCESSORS_ONLN)))" ./tests/acceptance || status=1
if [ "$peers" -ne 0 ]; then
	echo "Left out: the tests that need Terraform, OpenTofu, other providers, moto, Vault, OpenSSH, GoReleaser, the AWS CLI or the Azure SDK for Python." >&2
	echo "Install micromamba or conda to run them." >&2
fi
exit "$status"
