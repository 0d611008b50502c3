GO ?= go
GOLANGCI_LINT := $(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

BUILD := CGO_ENABLED=0 $(GO) build

# Extra flags for `go test`, such as TESTFLAGS=-race.
TESTFLAGS ?=

.PHONY: test-install upgrade fuzz bench release build chaos demo test lint bench-peers containers

build:
	$(BUILD) -o bin/ .

demo: build
	bin/planledger demo

test:
	$(GO) test -timeout 30m $(TESTFLAGS) ./...

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...
	cd test/bench/peers && $(GO) vet ./... && $(GOLANGCI_LINT) run ./...

# Each part prints its figures. Run it on an idle machine, with 6 GB free in TMPDIR.
bench: build
	$(GO) run ./test/bench/writes -program bin/planledger
	$(GO) run ./commands/internal/mcp/bench -program bin/planledger
	$(GO) run ./test/bench/scale -program bin/planledger
	$(GO) run ./test/bench/wide -program bin/planledger
	$(GO) run ./test/bench/files -program bin/planledger
	$(GO) run ./test/bench/erase -program bin/planledger
	$(GO) run ./test/bench/notify -program bin/planledger
	$(BUILD) -o bin/ ./test/bench/poster
	$(GO) run ./test/bench/team -poster bin/poster
	$(GO) test -run '^$$' -bench Crowd -benchtime 500x ./commands/internal/gateway
	$(GO) test -run '^$$' -bench WakeUp -benchtime 5000x ./ledger/internal/stream
	$(GO) test -run '^$$' -bench . -benchtime 2x ./connectors/azuredevops
	$(GO) test -run '^$$' -bench . -benchtime 10x ./connectors/jira/internal/reads

# Runs docker-compose.yml in podman's containers. It needs Linux, root, and the programs that docs/team.md lists.
containers: build
	test/containers/run bin/planledger

# Archives and checksums in dist/, with GoReleaser 2. It publishes nothing.
release:
	goreleaser release --snapshot --clean

# Installs the last commit from a release archive and from a clone, and runs demo and selftest with each.
test-install:
	test/install/run

# planledger beside River and, with JIRA_CLI set, jira-cli. About a quarter of an hour.
bench-peers:
	test/bench/peers/run $(BENCHFLAGS)
	$(MAKE) bench-bytes

# The bytes that an agent reads, from the tests that hold them.
.PHONY: bench-bytes
bench-bytes:
	@out=$$($(GO) test ./test/acceptance -count=1 -v -run 'TestToolDefinitions|TestAnswersAboutALargeSet|TestATicketsWholeFlow') || \
		{ echo "$$out"; exit 1; }; echo "$$out" | sed -n 's/.*_test.go:[0-9]*: \(.* bytes\)$$/MCP, \1/p'

# Flags for the chaos run, such as CHAOSFLAGS='-seed 7 -parts faults'. It needs Linux.
CHAOSFLAGS ?=

chaos: build
	$(GO) run ./test/chaos -program bin/planledger $(CHAOSFLAGS)
# With no flags, three nodes follow the solo ledger. Each of their faults can cost an election.
ifeq ($(CHAOSFLAGS),)
	$(GO) run ./test/chaos -program bin/planledger -ledger team -parts faults,erasure -faults 2
endif

# Upgrades a team from the last release, under load. It needs Linux, and the git history.
upgrade: build
	$(GO) run ./test/chaos -program bin/planledger -parts upgrade $(CHAOSFLAGS)
	$(GO) run ./test/chaos -program bin/planledger -parts erasure-upgrade $(CHAOSFLAGS)
	$(GO) run ./test/chaos -program bin/planledger -ledger team -parts erasure-upgrade $(CHAOSFLAGS)

# Runs each fuzz target in turn. `make test` runs only their seeds.
FUZZTIME ?= 1m

fuzz:
	@grep -rE '^func Fuzz' --include='*_test.go' . | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*| \1|' | while read -r dir name; do \
		echo "$$dir $$name"; $(GO) test "$$dir" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done
