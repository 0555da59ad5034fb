#!/bin/sh
# Installs the peers and runs every test. Outside CI, it runs what it can without an installer.
set -eu

peers=0
sh scripts/peers.sh .peers main old incumbents || peers=$?
if [ "$peers" -ne 0 ] && { [ "$peers" -ne 3 ] || [ -n "${CI:-}" ]; }; then
	exit "$peers"
fi

status=0
go test -race -timeout 60m ./... || status=$?
if [ "$peers" -ne 0 ]; then
	echo "Left out: the tests that need Terraform, OpenTofu, other providers, moto, OpenSSH, the AWS CLI or the Azure SDK for Python." >&2
	echo "Install micromamba or conda to run them." >&2
fi
exit "$status"
