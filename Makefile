VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w $(if $(VERSION),-X yarnshim/internal/version.Version=$(VERSION))
PROGRAMS := bin/container-executor bin/yarnshim
PLUGIN := bin/yarnshim-plugin.jar

# The programs are always handed to the go command, which knows best whether they are up to date.
.PHONY: build demo test lint bench soak test-systemd clean $(PROGRAMS)

build: $(PROGRAMS) $(PLUGIN)

$(PROGRAMS):
	CGO_ENABLED=0 go build -trimpath -ldflags "$(LDFLAGS)" -o $@ ./cmd/$(@F)

$(PLUGIN): shim/plugin/pom.xml $(wildcard shim/plugin/src/main/java/yarnshim/*.java)
	@scripts/install-packages build
	mvn --batch-mode --quiet --file shim/plugin/pom.xml package
	install -D -m 644 build/plugin/$(@F) $@

# Not "go run", which would return on Ctrl-C before the demo has cleaned up.
demo: build
	@scripts/install-packages build
	go build -o build/demo ./e2e/demo
	@build/demo

# One package at a time: several of them measure memory, or start a cluster or a guest.
test:
	@scripts/install-packages test
	go test -p 1 -count=1 -timeout 40m ./...

lint:
	@scripts/install-packages lint
	scripts/lint

bench:
	go test -run '^$$' -bench . -benchtime 1x -p 1 -timeout 30m ./internal/...

soak:
	go test -tags soak -count=1 -run Soak -timeout 60m -v ./shim

test-systemd:
	@scripts/install-packages systemd
	go test -tags systemd -count=1 -run Systemd -timeout 90m -v ./e2e/guest

clean:
	rm -rf bin build
