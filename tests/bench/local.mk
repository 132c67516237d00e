# `make bench` sets heapprof beside heaptrack; `make bench WORKLOADS='lua words' ROUNDS=1` narrows it.

EXTRA_DIST += tests/bench/compare tests/bench/workloads

.PHONY: bench
bench: all
	@HEAPPROF_BUILD_DIR='$(abs_top_builddir)' $(srcdir)/tests/bench/compare $(WORKLOADS)

EXTRA_DIST += tests/bench/replay_accuracy.sh
