PYTHON ?= python3

.PHONY: run test benchmarks
run test benchmarks:
	$(PYTHON) tasks.py $@
