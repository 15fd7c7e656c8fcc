# ARGS goes to the server:  make run ARGS='--listen 127.0.0.1:6000'
ARGS ?=
# TESTFLAGS goes to go test:  make test TESTFLAGS=-race
TESTFLAGS ?=
# FUZZTIME is spent on each fuzz target.
FUZZTIME ?= 30s
# BENCH picks benchmarks, and BENCHFLAGS goes to them:  make bench BENCH=Copy BENCHFLAGS='-scale 0.1'
BENCH ?= .
BENCHFLAGS ?=
# DURATION is how long soak and bench-compaction run.
DURATION ?= 10m
# KILLS is how often kills ends the server under load.
KILLS ?= 500
# REGRESS is src/test/regress in PostgreSQL 15's source. FILES picks files there, and SHOW more verdicts to print.
REGRESS ?=
FILES ?=
SHOW ?= ^$$
# SOAKFLAGS goes to soak:  make soak SOAKFLAGS='-seed 7 -statements 250'
SOAKFLAGS ?=
# VERSION is what `gateway version` prints. If it is empty, Go takes it from git.
VERSION ?=
# ACIDGATE_PEERS is where superset is installed, beside the peers of .ci/run.
export ACIDGATE_PEERS ?= /opt/acidgate-peers
GOLANGCI_LINT ?= golangci-lint
# The linter's cache holds full paths. Shared with a checkout that is gone, it loses that one's nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

export CGO_ENABLED := 1
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build run test kills soak trino-cluster regress tpch bench bench-compaction superset screenshot lint fuzz clean

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/gateway ./cmd/gateway

run: build
	exec bin/gateway $(ARGS)

test:
	go test -timeout 30m $(TESTFLAGS) ./...

kills:
	go test -count=1 -timeout 0 -run KillsUnderAuto -v ./integration/transactions -rounds $(KILLS)

soak:
	go test -count=1 -timeout 0 -run TestRandomQueries -v ./integration/oracle -soak $(DURATION) $(SOAKFLAGS)

trino-cluster:
	go test -count=1 -timeout 30m -run TestTrino -v ./integration/trino -workers 2

regress:
	$(if $(REGRESS),,$(error set REGRESS to the directory src/test/regress of PostgreSQL 15's source))
	go -C integration/regress test -timeout 0 -run RegressionFiles -regress '$(abspath $(REGRESS))' -files '$(FILES)' -show '$(SHOW)'

# These two load TPC-H, from a module of their own.
tpch:
	go -C integration/bench test -count=1 -timeout 30m -v .

bench:
	go -C integration/bench test -timeout 0 -run '^$$' -bench '$(BENCH)' -benchtime 1x . $(BENCHFLAGS)

bench-compaction:
	go test -timeout 0 -run '^$$' -bench SteadyUpdates -benchtime 1x ./integration/compaction -duration $(DURATION)

superset: $(ACIDGATE_PEERS)/superset/bin/superset
	go test -count=1 -v -run TestSuperset ./integration/clients -superset

# Superset does not start with the newest versions that its package allows.
$(ACIDGATE_PEERS)/superset/bin/superset:
	micromamba create --yes --quiet --prefix $(ACIDGATE_PEERS)/superset --channel conda-forge superset=4.1 psycopg2 \
		'flask-limiter<3.13' 'marshmallow<4' 'setuptools<81'

screenshot:
	mkdir -p bin
	go test -count=1 -run TestScreenshot ./integration/monitoring -screenshots $(CURDIR)/bin
	cp bin/status.png docs/status.png

lint:
	$(GOLANGCI_LINT) run ./...
	go vet ./...
	cd integration/bench && $(GOLANGCI_LINT) run ./... && go vet ./...

# go test fuzzes one target at a time.
fuzz:
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$(dirname "$$file")"; \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")" || exit 1; \
	done

clean:
	rm -rf bin
