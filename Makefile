# make           builds build/paddock and its helper programs
# make install   installs them below PREFIX; `make deb` makes a Debian package
# make demo      shows the life of a stack, from merge to delete (as root); KEEP=1 stays up
# make test      runs every test (as root); docs/development.md lists its parts
# make quick     runs the unit tests and one story of each kind (as root)
# make bench     measures speed and scale against the targets (as root); MEASURES=start picks one
# make lint      checks warnings, format, likely faults and the order of includes
# make format    rewrites the C sources and the console's in the project's format
# make deps      installs the missing Debian packages; demo, test and lint install their own

VERSION := 0.1.0
BUILD ?= build
# Gitea, GitHub's API description, the MCP clients, the Codex CLI and the console's checkers, which
# Debian does not have.
TOOLS ?= $(BUILD)/tools
# The last release, which the stories about upgrades start from.
RELEASED_COMMIT := f8f747ec61ef6f8d0e65e0fb85177232280e6f94
RELEASED := $(BUILD)/released

# pkg-config's name for each library, and its Debian package.
LIBRARY_PACKAGES := \
	gnutls:libgnutls28-dev \
	jansson:libjansson-dev \
	libarchive:libarchive-dev \
	libbtrfsutil:libbtrfsutil-dev \
	libcrypto:libssl-dev \
	libcurl:libcurl4-openssl-dev \
	libgit2:libgit2-dev \
	libjwt:libjwt-dev \
	libmicrohttpd:libmicrohttpd-dev \
	libseccomp:libseccomp-dev \
	libsystemd:libsystemd-dev \
	yaml-0.1:libyaml-dev \
	zlib:zlib1g-dev
column = $(foreach pair,$(2),$(word $(1),$(subst :, ,$(pair))))
LIBRARIES := $(call column,1,$(LIBRARY_PACKAGES))

# To build and run Paddock and its examples.
PACKAGES := $(call column,2,$(LIBRARY_PACKAGES)) \
	age \
	btrfs-progs \
	buildah \
	ca-certificates \
	curl \
	e2fsprogs \
	gcc \
	git \
	git-lfs \
	gunicorn \
	libc6-dev \
	libnss-systemd \
	openssh-client \
	pkgconf \
	postgresql \
	python3 \
	python3-celery \
	python3-django \
	python3-psycopg2 \
	python3-redis \
	redis-server \
	restic \
	skopeo \
	systemd \
	tzdata \
	umoci \
	util-linux
TEST_PACKAGES := \
	busybox \
	caddy \
	chromium \
	chromium-driver \
	docker-registry \
	gdb \
	gosu \
	groff-base \
	iproute2 \
	libcmocka-dev \
	libnss3-tools \
	nginx \
	$(if $(wildcard /usr/bin/npm),,npm) \
	openapi-specification \
	pebble \
	prometheus \
	python3-cryptography \
	python3-jsonschema \
	python3-jwt \
	python3-pytest \
	python3-pytest-xdist \
	python3-selenium \
	python3-websockets \
	python3-yaml \
	strace \
	zsh
BENCH_PACKAGES := \
	catatonit \
	crun \
	haproxy \
	podman \
	wrk
LINT_PACKAGES := \
	clang-format \
	clang-tidy \
	flake8 \
	libcmocka-dev \
	mypy \
	$(if $(wildcard /usr/bin/npm),,npm) \
	python3-typeshed \
	shellcheck

PYTHON := /usr/bin/python3
JOBS ?= $(shell nproc)
# Stories spend most of their time waiting, so more of them run at once than there are cores.
STORY_JOBS ?= $(shell echo $$(($(JOBS) < 4 ? 3 * $(JOBS) : 12)))
# A second make, which starts only once the packages are there.
THEN = --no-print-directory --silent --jobs=$(JOBS)

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
LDFLAGS ?= -Wl,-z,relro,-z,now
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DPADDOCK_VERSION='"$(VERSION)"' -iquote reconciler
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS) -MMD -MP
LIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES))
# libarchive is linked statically: a helper can load nothing, and loading it would slow the start of
# every command. Its tar writer brings in the other formats, which need more libraries, and
# --gc-sections drops them again. The sanitized programs use the shared library.
TAR := -Wl,--gc-sections -l:libarchive.a
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -U_FORTIFY_SOURCE

# Not from the archive, since nothing refers to the file of a command.
CLI_SOURCES := reconciler/programs/cli.c $(wildcard reconciler/cli/*.c reconciler/cli/*/*.c)
CORE_SOURCES := $(filter-out reconciler/cli/% reconciler/helpers/% reconciler/programs/%, \
	$(wildcard reconciler/*/*.c reconciler/*/*/*.c))
# All that the helpers may use.
BASE_SOURCES := $(wildcard $(patsubst %,reconciler/%/*.c,base archive net supervision))
objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(2))

# Each folder of reconciler/helpers is one program. Those that run inside a sandbox are static.
HELPERS := $(notdir $(wildcard reconciler/helpers/*))
# The two proxies resolve names, which the C library does only when linked dynamically.
DYNAMIC_HELPERS := egress gateway
HELPER_PROGRAMS := $(HELPERS:%=$(BUILD)/libexec/paddock-%)
# The one helper that is a script.
STOP_STACK := $(BUILD)/libexec/paddock-stop-stack
# Each file of reconciler/programs is the main() of one program. `paddock` starts the others.
PROGRAMS := $(filter-out cli,$(basename $(notdir $(wildcard reconciler/programs/*.c))))
LIBEXEC_PROGRAMS := $(PROGRAMS:%=$(BUILD)/libexec/paddock-%)
UNIT_TEMPLATES := $(shell find reconciler/node/units -type f 2>/dev/null)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(wildcard tests/unit/support/*.c)

C_FILES = $(shell find reconciler tests -name '*.[ch]')
SHELL_SCRIPTS = $(shell grep -rlE '^.!/bin/(ba)?sh' .ci examples tests reconciler $(wildcard hooks) \
	--exclude='*.py' --exclude='*.c' --binary-files=without-match)
TYPED_PYTHON = $(shell find examples tests/lint -name '*.py' ! -name 'test_*')
LINTS := $(addprefix lint-,format includes shell python javascript warnings tidy)

.PHONY: all clean toolchain deps forges mcp-client codex web-tools released root demo bench test \
	quick unit simulation stories quick-stories sanitized-stories soak format lint $(LINTS)
.SECONDARY:
.SECONDEXPANSION:

all: $(BUILD)/paddock $(LIBEXEC_PROGRAMS) $(HELPER_PROGRAMS) $(STOP_STACK) $(BUILD)/libexec/units

toolchain:
	@missing=; \
	command -v $(firstword $(CC)) >/dev/null || missing=" gcc libc6-dev"; \
	command -v pkg-config >/dev/null || missing="$$missing pkgconf"; \
	for pair in $(LIBRARY_PACKAGES); do \
		pkg-config --exists "$${pair%:*}" 2>/dev/null || missing="$$missing $${pair#*:}"; \
	done; \
	[ -z "$$missing" ] || { \
		echo "error: the build needs these packages:$$missing"; \
		echo "hint: on Debian, 'sudo make deps' installs them"; exit 1; } >&2

$(BUILD)/plain/%.o: %.c | toolchain
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/sanitized/%.o: %.c | toolchain
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c $< -o $@

# The assembler includes the hook, which the compiler's lists of dependencies leave out.
$(foreach kind,plain sanitized,$(call objects,$(kind),reconciler/cli/pre_commit.c)): hooks/pre-commit

# So it does the console's files. Their folders stand for a file that was added or removed.
CONSOLE_FILES := $(sort $(shell find reconciler/console -type f ! -name '*.d.ts'))
comma := ,
$(addprefix %/api/console_files.,o checked tidy): private LANGUAGE += \
	-DCONSOLE_FILES='"$(subst $() ,$(comma),$(CONSOLE_FILES:reconciler/console/%=%))"'
$(foreach kind,plain sanitized,$(call objects,$(kind),reconciler/api/console_files.c)): \
	$(CONSOLE_FILES) $(dir $(CONSOLE_FILES))

$(BUILD)/%/core.a: $$(call objects,$$*,$(CORE_SOURCES))
	$(RM) $@ && $(AR) qcs $@ $^

$(BUILD)/plain/base.a: $(call objects,plain,$(BASE_SOURCES))
	$(RM) $@ && $(AR) qcs $@ $^

# The dropped formats name liblzma. On Debian 12 libsystemd needs that too, and the linker would
# stop because it is missing from the command.
$(BUILD)/paddock: $(call objects,plain,$(CLI_SOURCES)) $(BUILD)/plain/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TAR) -Wl,--copy-dt-needed-entries $(LIBS) -o $@

# The linker takes from the archive, and from the libraries, only what the program uses.
$(LIBEXEC_PROGRAMS): $(BUILD)/libexec/paddock-%: $(BUILD)/plain/reconciler/programs/%.o \
		$(BUILD)/plain/core.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(HELPER_PROGRAMS): $(BUILD)/libexec/paddock-%: \
		$$(call objects,plain,$$(wildcard reconciler/helpers/$$*/*.c)) $(BUILD)/plain/base.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(if $(filter $*,$(DYNAMIC_HELPERS)),$(LIBS),-static-pie $(TAR)) -o $@

$(STOP_STACK): reconciler/node/stopping/stop_stack.sh
	install -D -m 755 $< $@

$(BUILD)/libexec/units: $(UNIT_TEMPLATES)
	$(RM) -r $@ && mkdir -p $@
	cp -R reconciler/node/units/. $@

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(call objects,sanitized,$(UNIT_SUPPORT)) \
		$(BUILD)/sanitized/core.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ $(LIBS) -lcmocka -o $@

# Some boot a host, which installs the helpers.
unit: all $(UNIT_TESTS)
	@set -e; for program in $(UNIT_TESTS); do $$program; done

# Not under the sanitizers, which would make minutes of it.
$(BUILD)/simulation: $(call objects,plain,$(wildcard tests/simulation/*.c)) $(BUILD)/plain/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

simulation: $(BUILD)/simulation
	@$<

# The same programs under the sanitizers. The helpers stay plain, because they are static.
SANITIZED_PROGRAMS := $(PROGRAMS:%=$(BUILD)/sanitized/libexec/paddock-%)

$(SANITIZED_PROGRAMS): $(BUILD)/sanitized/libexec/paddock-%: \
		$(BUILD)/sanitized/reconciler/programs/%.o $(BUILD)/sanitized/core.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ $(LIBS) -o $@

$(BUILD)/sanitized/paddock: $(call objects,sanitized,$(CLI_SOURCES)) $(BUILD)/sanitized/core.a \
		| $(SANITIZED_PROGRAMS)
	$(CC) $(SANITIZE) $^ $(LIBS) -o $@
	mkdir -p $(@D)/libexec
	ln -sf $(addprefix ../../libexec/,units paddock-stop-stack $(HELPERS:%=paddock-%)) $(@D)/libexec

run_stories = PADDOCK_BUILD=$(1) PADDOCK_TOOLS=$(TOOLS) PADDOCK_RELEASED=$(RELEASED) \
	$(PYTHON) -m pytest -q -rfEs -n $(STORY_JOBS) tests/e2e $(2)

forges:
	@tests/install-forges.sh $(TOOLS)

# The official client's two major versions, which speak different revisions of the protocol.
mcp-client:
	@tests/install-npm.sh $(TOOLS)/mcp-clients @modelcontextprotocol/sdk@1.32.3 \
		@modelcontextprotocol/client@2.6.0

codex:
	@tests/install-npm.sh $(TOOLS)/codex @openai/codex@0.177.4

web-tools:
	@tests/install-npm.sh $(TOOLS)/web axe-core@4.14.1 typescript@5.9.3 eslint@9.39.5 \
		@eslint/js@9.39.5 prettier@3.10.3

# The file that is named after the commit makes a later release replace this one.
$(RELEASED)/$(RELEASED_COMMIT): | toolchain
	+@tests/build-released.sh $(RELEASED_COMMIT) $(RELEASED)

released: $(RELEASED)/$(RELEASED_COMMIT)

stories: all forges mcp-client codex web-tools released
	$(call run_stories,$(BUILD),tests/lint)

quick-stories: all forges mcp-client codex web-tools released
	$(call run_stories,$(BUILD),-p tests.quick)

sanitized-stories: all forges mcp-client codex web-tools released $(BUILD)/sanitized/paddock
	$(call run_stories,$(BUILD)/sanitized,tests/lint)

# The stories have a short run of this. It prints its seed, which SOAK_SEED gives again.
SOAK_OPERATIONS ?= 500
SOAK_SEED ?= $(shell date +%s)

soak: root
	@tests/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) $(THEN) all
	@PADDOCK_BUILD=$(BUILD) SOAK_OPERATIONS=$(SOAK_OPERATIONS) SOAK_SEED=$(SOAK_SEED) \
		$(PYTHON) -m pytest -q tests/e2e/test_soak.py

root:
	@[ "$$(id -u)" = 0 ] || { \
		echo "error: 'make $(MAKECMDGOALS)' needs root, to run stacks under systemd"; \
		echo "hint: run 'sudo make $(MAKECMDGOALS)'"; exit 1; } >&2

deps:
	@tests/install-packages.sh $(sort $(PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES))

demo: root
	@tests/install-packages.sh $(PACKAGES)
	@echo "building $(BUILD)/paddock"
	@$(MAKE) $(THEN) all
	@PADDOCK_BUILD=$(BUILD) KEEP=$(KEEP) examples/demo.sh

test: root
	@tests/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) $(THEN) all unit simulation
	@$(MAKE) $(THEN) stories

quick: root
	@tests/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) $(THEN) all unit
	@$(MAKE) $(THEN) quick-stories

$(BUILD)/fill_trail: $(BUILD)/plain/tests/bench/fill_trail.o $(BUILD)/plain/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

bench: root
	@tests/install-packages.sh $(PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) $(THEN) all $(BUILD)/fill_trail
	@PADDOCK_BUILD=$(BUILD) $(PYTHON) tests/bench/bench.py $(MEASURES)

lint:
	@tests/install-packages.sh $(PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) $(THEN) --keep-going --output-sync $(LINTS)
	@echo "lint: no findings"

# This makes no code, and so lacks the optimiser's warnings. .ci/run builds with -Werror for those.
$(BUILD)/strict/%.checked: %.c | toolchain
	@mkdir -p $(@D)
	$(COMPILE) -Werror -fsyntax-only -MT $@ -MF $@.d $<
	@touch $@

# The checked file stands for the headers that the source includes.
$(BUILD)/strict/%.tidy: %.c $(BUILD)/strict/%.checked .clang-tidy
	clang-tidy --quiet $< -- $(LANGUAGE) $(CPPFLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

lint-warnings: $(patsubst %.c,$(BUILD)/strict/%.checked,$(filter %.c,$(C_FILES)))

lint-tidy: $(patsubst %.c,$(BUILD)/strict/%.tidy,$(wildcard reconciler/*/*.c reconciler/*/*/*.c))

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	$(PYTHON) tests/lint/include_order.py reconciler

lint-shell:
	shellcheck $(SHELL_SCRIPTS)

lint-python:
	$(PYTHON) -m flake8 examples tests
	$(PYTHON) -m mypy --config-file tests/lint/mypy.ini --cache-dir $(BUILD)/mypy \
		--no-error-summary $(TYPED_PYTHON)

WEB_MODULES = $(abspath $(TOOLS))/web/node_modules
PRETTIER = $(WEB_MODULES)/.bin/prettier --log-level warn --print-width 100 'reconciler/console/**/*.{js,ts,css}'

lint-javascript: web-tools
	NODE_PATH=$(WEB_MODULES) $(WEB_MODULES)/.bin/eslint --config tests/lint/eslint.cjs \
		reconciler examples tests
	$(WEB_MODULES)/.bin/tsc --project tests/lint/tsconfig.json
	$(PRETTIER) --check

format: web-tools
	clang-format -i $(C_FILES)
	$(PRETTIER) --write

clean:
	$(RM) -r $(BUILD)

include tests/fuzz/fuzz.mk
include reconciler/packaging/packaging.mk
include tests/vm/vm.mk

-include $(shell find $(BUILD) -path $(BUILD)/vm -prune -o -name '*.d' -type f -print 2>/dev/null)
