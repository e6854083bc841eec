# Every target does its own set-up. See docs/development.md.
JOBS ?= $(shell nproc)
BUILD ?= build/release
CMAKE_FLAGS ?=
VENV := $(CURDIR)/.venv
PYTHON ?= $(VENV)/bin/python
IN_BUILD = PATH="$(abspath $(BUILD))/bin:$$PATH" PYTHONPATH="$(abspath $(BUILD))/python"

.PHONY: all setup build demo test sanitize fuzz lint format bench gpu-check release-check clean

all: setup
	@$(MAKE) --no-print-directory build

setup:
	@scripts/setup.sh $(EXTRAS)

# Needs no network.
build:
	cmake -S . -B $(BUILD) -DVICINAL_PYTHON=ON -DVICINAL_TESTS=ON \
	    -DPython_EXECUTABLE="$$(command -v $(PYTHON))" $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

demo: all
	$(IN_BUILD) $(PYTHON) examples/demo.py build/demo

test: EXTRAS = grass screen
test: all
	ctest --test-dir $(BUILD) --output-on-failure
	$(IN_BUILD) $(PYTHON) -m pytest -q

sanitize: setup
	cmake -S . -B build/sanitize -DVICINAL_CUDA=OFF -DVICINAL_TESTS=ON \
	    -DVICINAL_SANITIZE=address,undefined -DCMAKE_C_FLAGS_RELEASE=-O1
	cmake --build build/sanitize --parallel $(JOBS)
	ctest --test-dir build/sanitize --output-on-failure --parallel $(JOBS)

fuzz: EXTRAS = fuzzer
fuzz: setup
	scripts/fuzz.sh "$(FOR)" $(TARGETS)

lint: EXTRAS = linters
lint: all
	scripts/lint.sh $(BUILD)

format: EXTRAS = linters
format: setup
	scripts/lint.sh --fix

bench: EXTRAS = grass
bench: all
	$(IN_BUILD) $(PYTHON) -m bench $(OP)

gpu-check:
	scripts/gpu-check.sh $(OP)

release-check: all
	$(IN_BUILD) scripts/release-check.sh $(CHECKS)

clean:
	rm -rf build
