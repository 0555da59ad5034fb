VERSION :=
BENCH :=
LINTER := $(or $(wildcard .peers/main/bin/golangci-lint),golangci-lint)

.PHONY: build peers test test-live lint bench docs demo

# A development build. `make build VERSION=1.2.3` makes a release. It is stripped because
# Terraform hashes the whole executable in every command.
build:
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/holdfast ./cmd/holdfast

# The outside programs that the tests run against, in .peers.
peers:
	@sh scripts/peers.sh .peers main old incumbents

test:
	@sh scripts/test.sh

# The conformance suite against your own AWS account or key vault.
test-live:
	@test -n "$$HOLDFAST_LIVE_AWS_REGION$$HOLDFAST_LIVE_KEY_VAULT$$HOLDFAST_LIVE_VAULT_MOUNT" || { \
		echo "nothing to test against: set HOLDFAST_LIVE_AWS_REGION, HOLDFAST_LIVE_KEY_VAULT or HOLDFAST_LIVE_VAULT_MOUNT" >&2; exit 1; }
	go test -tags live -count=1 -run TestLive ./internal/store/...

lint:
	$(LINTER) run ./...
	go vet -tags live ./...

# Times holdfast beside hashicorp/aws. For a part of it: make bench BENCH="-no-incumbent -run 'in one set'"
bench: build
	@sh scripts/peers.sh .peers main incumbents
	@go build -ldflags "-s -w" -o bin/idle ./internal/bench/idle
	@go run ./internal/bench $(BENCH)

docs:
	go run ./internal/docgen

demo: build
	@sh scripts/demo.sh bin/holdfast
