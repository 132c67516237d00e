# The tests. Run one with `make check TESTS=tests/e2e/cli.bats`.
#
#   UNIT_TESTS += tests/unit/log/name_test    a cmocka program, from name_test.c, linked with the analyzer
#   E2E_TESTS += tests/e2e/name.bats          a bats file; it starts with `load harness`
#
# Everything in tests/programs/ is distributed, and is compiled by the tests that use it.

UNIT_TESTS =
E2E_TESTS =
RECORDER_TESTS =
include tests/harness.mk

UNIT_TESTS += tests/unit/base/turns_test
UNIT_TESTS += tests/unit/cli/limit_text_test
UNIT_TESTS += tests/unit/compare/line_pairs_test
UNIT_TESTS += tests/unit/diagnose/curve_test
UNIT_TESTS += tests/unit/diagnose/holding_test
UNIT_TESTS += tests/unit/diagnose/judgement_test
UNIT_TESTS += tests/unit/diagnose/allocator_setup_test
UNIT_TESTS += tests/unit/diagnose/peak_test
UNIT_TESTS += tests/unit/holders/followed_heap_test
UNIT_TESTS += tests/unit/holders/pointer_search_test
UNIT_TESTS += tests/unit/holders/sampled_schedule_test
UNIT_TESTS += tests/unit/holders/schedule_test
UNIT_TESTS += tests/unit/holders/step_tree_test
UNIT_TESTS += tests/unit/log/log_reader_test
UNIT_TESTS += tests/unit/log/memory_reader_test
UNIT_TESTS += tests/unit/log/packing_test
UNIT_TESTS += tests/unit/log/portable_test
UNIT_TESTS += tests/unit/preload/detour_test
UNIT_TESTS += tests/unit/preload/sampled_blocks_test
UNIT_TESTS += tests/unit/preload/statistics_test
UNIT_TESTS += tests/unit/preload/size_text_test
UNIT_TESTS += tests/unit/preload/walker_test
UNIT_TESTS += tests/unit/load/builder_test
UNIT_TESTS += tests/unit/fold/fold_test
UNIT_TESTS += tests/unit/log/slot_packer_test
UNIT_TESTS += tests/unit/load/head_start_test
UNIT_TESTS += tests/unit/load/parallel_passes_test
UNIT_TESTS += tests/unit/profile/call_tree_test
UNIT_TESTS += tests/unit/profile/suppressions_test
UNIT_TESTS += tests/unit/profile/time_of_day_test
UNIT_TESTS += tests/unit/rss/page_census_test
UNIT_TESTS += tests/unit/rss/sampled_census_test
UNIT_TESTS += tests/unit/rss/rss_tracker_test
UNIT_TESTS += tests/unit/load/loans_test
UNIT_TESTS += tests/unit/load/pass_test
UNIT_TESTS += tests/unit/history/history_test
UNIT_TESTS += tests/unit/base/proc_file_test
UNIT_TESTS += tests/unit/base/units_test
UNIT_TESTS += tests/unit/symbols/symbolizer_test
UNIT_TESTS += tests/unit/watch/watched_log_test
UNIT_TESTS += tests/unit/watch/process_memory_test

E2E_TESTS += tests/e2e/account.bats
E2E_TESTS += tests/e2e/all_scenarios.bats
E2E_TESTS += tests/e2e/attach.bats
E2E_TESTS += tests/e2e/older_heap.bats
E2E_TESTS += tests/e2e/sampled_space.bats
E2E_TESTS += tests/e2e/cargo.bats
E2E_TESTS += tests/e2e/cargo_to_ci.bats
E2E_TESTS += tests/e2e/check.bats
E2E_TESTS += tests/e2e/cli.bats
E2E_TESTS += tests/e2e/crate.bats
E2E_TESTS += tests/e2e/diagnosis.bats
E2E_TESTS += tests/e2e/diff.bats
E2E_TESTS += tests/e2e/export.bats
E2E_TESTS += tests/e2e/family.bats
E2E_TESTS += tests/e2e/findings.bats
E2E_TESTS += tests/e2e/header.bats
E2E_TESTS += tests/e2e/holders.bats
E2E_TESTS += tests/e2e/keep.bats
E2E_TESTS += tests/e2e/launch.bats
E2E_TESTS += tests/e2e/listen.bats
E2E_TESTS += tests/e2e/log_files.bats
E2E_TESTS += tests/e2e/manual.bats
E2E_TESTS += tests/e2e/old_logs.bats
E2E_TESTS += tests/e2e/packing.bats
E2E_TESTS += tests/e2e/portable.bats
E2E_TESTS += tests/e2e/processes.bats
E2E_TESTS += tests/e2e/replay.bats
E2E_TESTS += tests/e2e/report.bats
E2E_TESTS += tests/e2e/reporter.bats
E2E_TESTS += tests/e2e/rows.bats
E2E_TESTS += tests/e2e/sampling.bats
E2E_TESTS += tests/e2e/spoiled_logs.bats
E2E_TESTS += tests/e2e/symbols.bats
E2E_TESTS += tests/e2e/tags.bats
E2E_TESTS += tests/e2e/targets.bats
E2E_TESTS += tests/e2e/top.bats
E2E_TESTS += tests/e2e/view.bats
E2E_TESTS += tests/e2e/watch.bats

# These put the recorder to work, which takes no sanitizer, so CI runs them only once.
RECORDER_TESTS += tests/e2e/allocators.bats
RECORDER_TESTS += tests/e2e/calls.bats
RECORDER_TESTS += tests/e2e/dhat.bats
RECORDER_TESTS += tests/e2e/file_systems.bats
RECORDER_TESTS += tests/e2e/free_space.bats
RECORDER_TESTS += tests/e2e/held_memory.bats
RECORDER_TESTS += tests/e2e/large_processes.bats
RECORDER_TESTS += tests/e2e/linked.bats
RECORDER_TESTS += tests/e2e/sandboxes.bats
RECORDER_TESTS += tests/e2e/service.bats
RECORDER_TESTS += tests/e2e/survival.bats

# `make check-command` leaves these out.
SLOW_SCENARIO_TESTS = tests/e2e/all_scenarios.bats

# `make check-places` runs these again, with the logs on overlayfs and as an ordinary user.
PLACE_TESTS = tests/e2e/survival.bats tests/e2e/targets.bats tests/e2e/attach.bats tests/e2e/launch.bats
PLACE_TESTS += tests/e2e/log_files.bats tests/e2e/account.bats

EXTRA_DIST += tests/e2e/advice.bash
EXTRA_DIST += tests/e2e/attach.bash
EXTRA_DIST += tests/e2e/attach_cycles.bats
EXTRA_DIST += tests/e2e/long_service.bash
EXTRA_DIST += tests/e2e/rjem.bash
EXTRA_DIST += tests/e2e/terminal.bash
EXTRA_DIST += tests/logs

EXTRA_DIST += tests/unit/load/made_up.h
EXTRA_DIST += tests/unit/watch/swapping.smaps

LOG_BUILDER = tests/unit/log/log_builder.c tests/unit/log/log_builder.h preload/logfile/encoder.c
tests_unit_log_memory_reader_test_SOURCES = tests/unit/log/memory_reader_test.c $(LOG_BUILDER)
tests_unit_fold_fold_test_SOURCES = tests/unit/fold/fold_test.c tests/unit/fold/random_log.c tests/unit/fold/random_log.h $(LOG_BUILDER)
tests_unit_log_slot_packer_test_SOURCES = tests/unit/log/slot_packer_test.c $(LOG_BUILDER)
tests_unit_load_head_start_test_SOURCES = tests/unit/load/head_start_test.c $(LOG_BUILDER)
tests_unit_load_parallel_passes_test_SOURCES = tests/unit/load/parallel_passes_test.c $(LOG_BUILDER)
tests_unit_log_packing_test_SOURCES = tests/unit/log/packing_test.c $(LOG_BUILDER)
tests_unit_log_portable_test_SOURCES = tests/unit/log/portable_test.c $(LOG_BUILDER)
tests_unit_log_log_reader_test_SOURCES = tests/unit/log/log_reader_test.c $(LOG_BUILDER)

tests_unit_preload_walker_test_SOURCES = tests/unit/preload/walker_test.c preload/sys/dynamic.c preload/sys/pages.c \
	preload/unwind/eh_frame.c preload/unwind/modules.c preload/unwind/rule.c preload/unwind/sites.c \
	preload/sys/kernel.c preload/sys/sandbox.c preload/unwind/stack_tree.c preload/unwind/walker.c
tests_unit_preload_walker_test_CFLAGS = $(BASE_CFLAGS) $(CMOCKA_CFLAGS) $(UNWIND_CFLAGS)
tests_unit_preload_walker_test_LDADD = $(CMOCKA_LIBS) $(UNWIND_LIBS)

tests_unit_preload_detour_test_SOURCES = tests/unit/preload/detour_test.c preload/patch/detour.c \
	preload/patch/instruction.c preload/sys/kernel.c preload/sys/pages.c preload/sys/sandbox.c
tests_unit_preload_detour_test_CFLAGS = $(BASE_CFLAGS) $(CMOCKA_CFLAGS)
tests_unit_preload_detour_test_LDADD = $(CMOCKA_LIBS)

tests_unit_preload_sampled_blocks_test_SOURCES = tests/unit/preload/sampled_blocks_test.c \
	preload/record/sampled_blocks.c preload/sys/kernel.c preload/sys/pages.c preload/sys/sandbox.c
tests_unit_preload_sampled_blocks_test_CFLAGS = $(BASE_CFLAGS) $(CMOCKA_CFLAGS)
tests_unit_preload_sampled_blocks_test_LDADD = $(CMOCKA_LIBS)

tests_unit_preload_statistics_test_SOURCES = tests/unit/preload/statistics_test.c preload/sys/statistics.c \
	preload/sys/clock.c preload/sys/dynamic.c preload/sys/kernel.c preload/sys/lookup.c preload/sys/sandbox.c \
	preload/sys/text.c preload/sys/time_budget.c
tests_unit_preload_statistics_test_CFLAGS = $(BASE_CFLAGS) $(CMOCKA_CFLAGS)
tests_unit_preload_statistics_test_LDADD = $(CMOCKA_LIBS)

tests_unit_cli_limit_text_test_SOURCES = tests/unit/cli/limit_text_test.c cli/limit_text.c

.PHONY: check-attach
check-attach:
	@$(MAKE) $(AM_MAKEFLAGS) check TESTS='tests/e2e/attach.bats tests/e2e/attach_cycles.bats'

.PHONY: check-linked
check-linked:
	@for name in jemalloc tcmalloc; do \
		LINKED=$$name $(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/e2e/targets.bats || exit; \
	done
