# Every target does its own set-up. See docs/development.md.
JOBS ?= $(shell nproc)
BUILD ?= build/release
CMAKE_FLAGS ?=
VENV := $(CURDIR)/.venv
PYTHON ?= $(VENV)/bin/python
IN_BUILD = PATH="$(abspath $(BUILD))/bin:$$PATH" PYTHONPATH="$(abspath $(BUILD))/python"

.PHONY: all setup build demo test interface sanitize fuzz races lint format bench gpu-check \
    release-check dist clean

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

test: EXTRAS = grass screen docs
test: all
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(JOBS)
	$(IN_BUILD) $(PYTHON) -m pytest -q --numprocesses $(JOBS) --dist loadfile

# Records additions to the public interface.
interface: all
	$(PYTHON) tests/interface.py $(BUILD)

sanitize: setup
	cmake -S . -B build/sanitize -DVICINAL_CUDA=OFF -DVICINAL_TESTS=ON \
	    -DVICINAL_SANITIZE=address,undefined -DCMAKE_C_FLAGS_RELEASE=-O1
	cmake --build build/sanitize --parallel $(JOBS)
	ctest --test-dir build/sanitize --output-on-failure --parallel $(JOBS)

fuzz: EXTRAS = fuzzer
fuzz: setup
	scripts/fuzz.sh "$(FOR)" $(TARGETS)

races: setup
	JOBS=$(JOBS) scripts/races.sh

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

release-check: EXTRAS = docs release
release-check: all
	$(IN_BUILD) JOBS=$(JOBS) scripts/release-check.sh $(CHECKS)

# An sdist, and from it a wheel that runs on other machines.
dist: setup
	scripts/dist.sh dist

clean:
	rm -rf build
