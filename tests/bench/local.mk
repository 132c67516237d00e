# `make bench` runs every part below, and `make bench-compare` and the like run one; each takes up to 5 minutes.
# `make bench-compare WORKLOADS='lua words' ROUNDS=1` and `make bench-scale DIMENSIONS=blocks` narrow them.

BENCH_PARTS = tests/bench/compare tests/bench/dhat tests/bench/overhead tests/bench/sampled tests/bench/scale
BENCH_PARTS += tests/bench/companion tests/bench/scan tests/bench/linked tests/bench/appending
EXTRA_DIST += $(BENCH_PARTS) tests/bench/measuring.bash tests/bench/workloads

RUN_BENCH = HEAPPROF_BUILD_DIR='$(abs_top_builddir)' $(srcdir)/tests/bench

.PHONY: bench bench-compare bench-appending bench-sampled bench-dhat bench-overhead bench-linked bench-companion bench-scan bench-scale
bench: all
	@for part in compare appending sampled dhat overhead linked companion scan scale; do $(MAKE) -s bench-$$part && echo || exit; done

bench-compare: all
	@$(RUN_BENCH)/compare $(WORKLOADS)

bench-appending: all
	@$(RUN_BENCH)/appending $(WORKLOADS)

bench-sampled: all
	@$(RUN_BENCH)/sampled $(WORKLOADS)

bench-dhat: all
	@$(RUN_BENCH)/dhat $(WORKLOADS)

bench-overhead: all
	@$(RUN_BENCH)/overhead

# The recorder without its search for linked-in allocators. Only an attach calls the two names that it then lacks.
CLEANFILES += tests/bench/libwithout_search.so
tests/bench/libwithout_search.so: $(libheapprof_so_OBJECTS)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(CFLAGS) $(libheapprof_so_LDFLAGS) $(LDFLAGS) -o $@ \
		$(filter-out %-linked.o,$^) $(libheapprof_so_LDADD) \
		-Wl,--defsym=linked_prepare_late=process_alert_lanes,--defsym=linked_start_late=process_alert_lanes

bench-linked: all tests/bench/libwithout_search.so
	@$(RUN_BENCH)/linked

bench-companion: all
	@$(RUN_BENCH)/companion

bench-scan: all
	@$(RUN_BENCH)/scan $(WORKLOADS)

bench-scale: all
	@$(RUN_BENCH)/scale $(DIMENSIONS)

EXTRA_DIST += tests/bench/replay_accuracy.sh

# `make soak` takes 20 minutes, and is no part of `make bench`. `make soak SOAK='3 1'` takes 3, with --keep 1M.
EXTRA_DIST += tests/bench/soak
.PHONY: soak
soak: all
	@$(RUN_BENCH)/soak $(SOAK)
