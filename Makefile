GO ?= go
GOLANGCI_LINT ?= golangci-lint
MAVEN := mvn --batch-mode --quiet
TOOLS := interop/.tools
DIST_DIR ?= out/dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
MAELSTROM_FLAGS ?= --node-count 3 --concurrency 2n --rate 100 --time-limit 60 --nemesis partition

.PHONY: franz-go build dist demo test interop interop-tools gallery lint lint-others bench bench-quick mutants fidelity maelstrom java-client denials differential

# The binary, as bin/brokerlab.
build:
	$(GO) build -o bin/brokerlab ./cmd/brokerlab

# An archive, a wheel and a jar for each of PLATFORMS, and their checksums: see docs/reference/install.md. git writes the archives because it fixes
# their order, owners and times, which GNU's tar and macOS's have no common flags for.
PACKAGES ?= yes
IF_PACKAGES = $(if $(filter no,$(PACKAGES)),:)
dist: $(if $(IF_PACKAGES),,$(TOOLS)/packaging/.installed)
	mkdir -p "$(DIST_DIR)"
	rm -f "$(DIST_DIR)"/brokerlab-*.tar.gz "$(DIST_DIR)"/brokerlab-*.whl "$(DIST_DIR)"/brokerlab-*.jar "$(DIST_DIR)/SHA256SUMS"
	set -e; staging=$$(mktemp -d); trap 'rm -rf "$$staging"' EXIT; \
	$(IF_PACKAGES) $(MAVEN) --file packaging/java/pom.xml package -Dbuild.folder="$$staging/java"; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=brokerlab-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch $(GO) build -trimpath -buildvcs=true -ldflags=-s -o "$$staging/brokerlab" ./cmd/brokerlab; \
		git -c tar.umask=022 archive --prefix=$$name/ --add-file="$$staging/brokerlab" --output="$(DIST_DIR)/$$name.tar.gz" HEAD README.md CHANGELOG.md CONTRIBUTING.md docs; \
		$(IF_PACKAGES) packaging/pack.sh "$$staging/brokerlab" $$os $$arch "$$staging/java/brokerlab.jar" $(TOOLS)/packaging/bin/wheel "$(DIST_DIR)"; \
	done
	cd "$(DIST_DIR)" && shasum -a 256 $$(ls | grep -E '^brokerlab-.*\.(tar\.gz|whl|jar)$$') > SHA256SUMS

# A built-in scenario, run in the simulator and judged.
demo: build
	bin/brokerlab run acks-one
	bin/brokerlab import --describe docs/example/topics.txt $(addprefix --server-properties ,$(wildcard docs/example/*.properties)) > out/imported.yaml
	bin/brokerlab assess out/imported.yaml --seeds 1; test $$? -eq 1 # It has two flaws.
	bin/brokerlab sweep rolling-eager rolling-cooperative rolling-static rolling-848 --seeds 3

# Every test that needs only Go. Some packages mostly wait, so one more runs at once than there are cores.
test:
	$(GO) test -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) ./...

# The tests that need other programs: see docs/internals/testing.md. They build the binary themselves, out of sight of
# Go's test cache, hence -count=1. They mostly wait for timeouts, so more run at once than there may be cores.
interop: interop-tools
	cd interop && $(GO) test -count=1 -parallel 4 -timeout 20m ./...

# Every service of the gallery and its mended twin, under brokerlab test: see docs/internals/gallery.md. It takes about two hours.
gallery: interop-tools
	cd interop && $(GO) test -count=1 -timeout 4h -parallel 1 -v ./gallery -whole $(GALLERY_FLAGS)

# The lab's client beside Java's, and ten healthy runs, on Apache Kafka: see docs/internals/fidelity.md. Needs Java 17 and Maven.
java-client: $(TOOLS)/jars/.installed
	cd interop && $(GO) test -count=1 -timeout 20m -tags javaclient -v ./javaclient

# Records anew what Apache Kafka answers a denied caller: see docs/internals/testing.md. Needs Java 17 and Maven.
denials: $(TOOLS)/jars/.installed
	$(GO) test ./broker/internal/api -run Denied -kafka-home "$(abspath $(TOOLS)/jars)"

# The same generated requests to Apache Kafka and to brokerlab, from fresh seeds: see docs/internals/differential.md. Needs Java 17 and Maven.
DIFFERENTIAL_FLAGS ?= -first-seed $(shell date +%s)0000
differential: $(TOOLS)/jars/.installed
	$(GO) test ./broker/internal/differential -v -timeout 1h -run RunningKafka -kafka-home "$(abspath $(TOOLS)/jars)" $(DIFFERENTIAL_FLAGS)

# The pinned Java, Python and JavaScript clients. Each is installed again when its list changes.
interop-tools: $(TOOLS)/packaging/.installed $(TOOLS)/jars/.installed $(TOOLS)/connect/.installed $(TOOLS)/python/.installed interop/node_modules/.installed

$(TOOLS)/jars/.installed: interop/pom.xml
$(TOOLS)/connect/.installed: interop/connect-pom.xml
$(TOOLS)/jars/.installed $(TOOLS)/connect/.installed:
	rm -rf $(@D)
	$(MAVEN) --file $< dependency:copy-dependencies -DoutputDirectory="$(abspath $(@D))"
	touch $@

$(TOOLS)/python/.installed: interop/requirements.txt
$(TOOLS)/packaging/.installed: packaging/requirements.txt
$(TOOLS)/python/.installed $(TOOLS)/packaging/.installed:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

interop/node_modules/.installed: interop/package.json interop/package-lock.json
	cd interop && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# Every benchmark, beside Apache Kafka: see docs/internals/benchmarks.md. Needs Java 17, Maven and a quiet machine.
BASELINE_COMMIT := 26f895b
bench: build $(TOOLS)/jars/.installed bin/brokerlab-$(BASELINE_COMMIT)
	cd interop && $(GO) test -c -o ../bin/kfakepeer ./kfakepeer
	bin/brokerlab bench --kafka-home $(TOOLS)/jars --kfake bin/kfakepeer --baseline bin/brokerlab-$(BASELINE_COMMIT) --out out/bench

# The release that bench holds the simulator against. It needs a clone that has that commit.
bin/brokerlab-$(BASELINE_COMMIT):
	set -e; source=$$(mktemp -d); trap 'rm -rf "$$source"' EXIT; \
	git archive --output="$$source/source.tar" $(BASELINE_COMMIT); tar -xf "$$source/source.tar" -C "$$source"; \
	$(GO) build -C "$$source" -buildvcs=false -o "$(abspath $@)" ./cmd/brokerlab

# Every benchmark at small sizes, without Kafka. Needs only Go.
bench-quick: build
	bin/brokerlab bench --quick --out out/bench-quick

# Small faults planted in the broker one at a time, and how many of them explore catches: see docs/internals/mutants.md. Needs only Go.
mutants:
	$(GO) run ./internal/mutants $(MUTANTS_FLAGS)

# The built-in scenarios in the simulator, on real processes and on Apache Kafka: see docs/internals/fidelity.md. Needs Java 17 and Maven.
fidelity: build $(TOOLS)/jars/.installed
	bin/brokerlab fidelity --kafka-home $(TOOLS)/jars --out out/fidelity $(FIDELITY_FLAGS)

# Maelstrom's kafka workload: see docs/internals/maelstrom.md. Maelstrom kills its nodes, so their data is removed here.
maelstrom: build
	@command -v maelstrom >/dev/null || { echo "maelstrom is not on PATH. Unpack a release from https://github.com/jepsen-io/maelstrom/releases and add its folder to PATH." >&2; exit 3; }
	mkdir -p out/maelstrom
	cd out/maelstrom && data=$$(mktemp -d) && trap 'rm -rf "$$data"' EXIT && \
		TMPDIR="$$data" maelstrom test -w kafka --bin "$(CURDIR)/bin/brokerlab" $(MAELSTROM_FLAGS) -- maelstrom $(NODE_FLAGS)

# franz-go's own integration tests: see docs/internals/testing.md.
franz-go: build
	bash interop/franz-go.sh

# Needs golangci-lint v2.
lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...
	cd interop && $(GO) vet -tags javaclient ./...
	cd interop && $(GOLANGCI_LINT) run ./...
	cd interop/hunt/oldsarama && $(GO) vet . && $(GOLANGCI_LINT) run .

# The linters and type checkers of the Python, Java, JavaScript and shell in packaging and the gallery. Needs shellcheck.
lint-others: interop-tools
	$(TOOLS)/packaging/bin/ruff check --no-cache packaging interop/gallery interop/install interop/secure
	$(TOOLS)/packaging/bin/mypy --cache-dir /dev/null --strict packaging/python/brokerlab
	$(TOOLS)/packaging/bin/mypy --cache-dir /dev/null --strict --python-executable $(TOOLS)/python/bin/python interop/gallery interop/secure
	$(MAVEN) --file packaging/java/pom.xml compile checkstyle:check
	cd interop && npx --no eslint gallery eslint.config.js
	interop/node_modules/.bin/eslint --config interop/eslint.config.js cluster/webconsole/internal/page/assets
	interop/node_modules/.bin/tsc --project cluster/webconsole/internal/page
	shellcheck packaging/pack.sh
