GO ?= go
GOLANGCI_LINT ?= golangci-lint

.PHONY: build demo test interop lint

# The binary, as bin/brokerlab.
build:
	$(GO) build -o bin/brokerlab ./cmd/brokerlab

# A built-in scenario, run in the simulator and judged.
demo: build
	bin/brokerlab run acks-one

# Every test that needs only Go.
test:
	$(GO) test ./...

# The tests that need other programs: see docs/serving.md. They build the binary themselves, out of sight of
# Go's test cache, hence -count=1.
interop:
	cd interop && $(GO) test -count=1 ./...

# Needs golangci-lint v2.
lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...
	cd interop && $(GO) vet ./...
	cd interop && $(GOLANGCI_LINT) run ./...
