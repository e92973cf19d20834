PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
JS_BIN := $(VENV)/js/node_modules/.bin
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get
apt-install = { $(APT) update -qq && $(APT) install -y -qq --no-install-recommends $(1); }
export PATH := $(PATH):/usr/sbin

.PHONY: demo test lint test-programs

demo: $(VENV)/host-installed
	$(BIN)/stillwatch demo

test: lint test-programs
	$(BIN)/pytest -n 3 --dist loadfile

lint: $(VENV)/test-installed $(VENV)/js/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(JS_BIN)/biome lint --error-on-warnings
	$(JS_BIN)/tsc

# Playwright's own copy of Node.js needs libatomic.
TEST_PACKAGES := mosquitto mosquitto-clients chromium-headless-shell libatomic1 libfaketime nginx-light
test-programs: $(BIN)/micropython
	@test "$$(dpkg -s $(TEST_PACKAGES) 2>/dev/null | grep -c 'ok installed')" = $(words $(TEST_PACKAGES)) || \
		$(call apt-install,$(TEST_PACKAGES))

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(call apt-install,python3-venv)
	$(PYTHON) -m venv $(VENV)

$(VENV)/host-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[host]'
	@touch $@

$(VENV)/test-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[host,labels,notify,test]'
	@touch $@ $(VENV)/host-installed

# These only check the dashboard's JavaScript, which is served as it is written.
JS_TOOLS := @biomejs/biome@2.6.12 typescript@7.1.2
$(VENV)/js/installed: Makefile | $(BIN)/pip
	@command -v npm >/dev/null || $(call apt-install,npm)
	npm install --prefix $(@D) --no-save --no-package-lock --no-audit --no-fund --ignore-scripts $(JS_TOOLS)
	@touch $@

# The tests again, with the oldest wheel of each direct dependency that pyproject.toml allows.
OLDEST := $(VENV)/oldest
.PHONY: test-oldest
test-oldest: $(OLDEST)/installed test-programs
	MICROPYTHON=$(abspath $(BIN))/micropython $(OLDEST)/bin/pytest -n 3 --dist loadfile

# The test tools have no floors, so they are resolved in a second step, at their newest.
$(OLDEST)/installed: pyproject.toml | $(VENV)/test-installed
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --only-binary :all: --resolution lowest-direct \
		--extra host --extra labels --extra notify --output-file $(OLDEST)/constraints.txt pyproject.toml
	$(BIN)/uv pip install --quiet --python $(OLDEST) --only-binary :all: --constraint $(OLDEST)/constraints.txt \
		--editable '.[host,labels,notify,test]'
	@touch $@

# Real picamera2, systemd, the container image and 64-bit Arm, in Debian trees that are kept in ~/.cache/stillwatch-tests.
.PHONY: test-system
test-system: $(VENV)/test-installed stream-programs
	@command -v mmdebstrap >/dev/null && command -v qemu-aarch64-static >/dev/null && command -v buildah >/dev/null && \
		command -v ip >/dev/null || $(call apt-install,mmdebstrap qemu-user-static buildah iproute2)
	$(if $(filter 0,$(shell id -u)),,sudo) $(BIN)/python -B -m pytest -p no:cacheprovider --timeout 1800 tests/system

# A real RTSP camera, and motion to compare with. Debian has no MediaMTX.
.PHONY: stream-programs
stream-programs: | $(BIN)/pip
	@command -v ffmpeg >/dev/null && command -v motion >/dev/null || $(call apt-install,ffmpeg motion)
	@command -v mediamtx >/dev/null || test -x $(VENV)/mediamtx/bin/mediamtx || \
		micromamba create --quiet --yes --prefix $(abspath $(VENV))/mediamtx --channel conda-forge mediamtx || \
		{ echo "Put mediamtx on the PATH, or micromamba, which fetches it from conda-forge." >&2; exit 1; }

$(BIN)/micropython: tests/micro/unpack.sh | $(BIN)/pip
	@command -v mmdebstrap >/dev/null || $(call apt-install,mmdebstrap)
	sh tests/micro/unpack.sh $(VENV)

# The node's tests again, on 32-bit Arm.
.PHONY: test-micro-arm
test-micro-arm: $(VENV)/test-installed test-programs
	@command -v qemu-arm-static >/dev/null || $(call apt-install,qemu-user-static)
	@test -x $(BIN)/micropython-armhf || sh tests/micro/unpack.sh $(VENV) armhf
	MICROPYTHON=$(abspath $(BIN))/micropython-armhf $(BIN)/pytest tests/micro

# Every benchmark, or those named as in ONLY="scan 'chaos --form full'", as one table.
# DVR-Scan's OpenCV would clash with the tests'.
.PHONY: bench
bench: $(VENV)/test-installed test-programs stream-programs $(VENV)/dvr-scan/bin/dvr-scan
	@PATH="$$PATH:$(abspath $(VENV))/dvr-scan/bin" $(BIN)/python -m benchmarks.run $(ONLY)

$(VENV)/dvr-scan/bin/dvr-scan: | $(BIN)/pip
	$(PYTHON) -m venv $(VENV)/dvr-scan
	$(VENV)/dvr-scan/bin/pip install --quiet dvr-scan-headless
