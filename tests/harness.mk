# Runs the tests that tests/local.mk lists, under Automake's TAP driver.

check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(RECORDER_TESTS) $(E2E_TESTS) $(UNIT_TESTS)
EXTRA_DIST += $(RECORDER_TESTS) $(E2E_TESTS) tests/e2e/harness.bash tests/e2e/exactness.bash tests/programs

# What a unit test links with, unless it sets its own _LDADD.
LDADD = libviewer.a libcompanion.a libanalyzer.a $(ANALYZER_LIBS) $(CMOCKA_LIBS)

TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .bats
LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_COMPILER = $(PLACE_RUNNER) $(BATS) --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP G_SLICE=always-malloc G_DEBUG=fatal-criticals \
	HEAPPROF_BUILD_DIR='$(abs_top_builddir)' HEAPPROF_SOURCE_DIR='$(abs_top_srcdir)';

.PHONY: test-packages
check-am: test-packages
test-packages:
	@test -z '$(MISSING_TEST_PACKAGES)' || { \
		echo 'The tests need more: apt-get install$(MISSING_TEST_PACKAGES), then run configure again.' >&2; \
		exit 1; }

# In place of Automake's rule, to add the output of what failed and one plain closing line. Where
# HEAPPROF_CHECK_SKIPS is set, a skipped test fails the run unless tests/places/allowed-skips lists it.
check-TESTS:
	@rm -f $(TEST_SUITE_LOG) $(TEST_LOGS) $(TEST_LOGS:.log=.trs)
	@$(MAKE) $(AM_MAKEFLAGS) $(TEST_SUITE_LOG); status=$$?; \
	test -f $(TEST_SUITE_LOG) || exit 1; \
	test $$status = 0 || cat $(TEST_SUITE_LOG); \
	$(AWK) '/^# (PASS|XFAIL):/ { passed += $$3 } /^# (FAIL|XPASS|ERROR):/ { failed += $$3 } \
		/^# SKIP:/ { skipped += $$3 } /^# ERROR:/ { exit } \
		END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' $(TEST_SUITE_LOG); \
	test -z "$$HEAPPROF_CHECK_SKIPS" || $(srcdir)/tests/places/check-skips $(TEST_LOGS) || status=1; \
	exit $$status

EXTRA_DIST += tests/places

# The recorder's tests under other conditions. PLACES can name other file systems too; see tests/places/run.
PLACES = overlay-on-ext4 user
PLACE_RUNNER =

.PHONY: check-places
check-places:
	@for place in $(PLACES); do \
		echo "The recorder's tests, in the place '$$place':"; \
		$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(PLACE_TESTS)' \
			PLACE_RUNNER="$(srcdir)/tests/places/run $$place" || exit; \
	done

EXTRA_DIST += tests/e2e/real_programs.bats

.PHONY: check-real
check-real:
	@$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/e2e/real_programs.bats

EXTRA_DIST += tests/e2e/scenarios.bash

.PHONY: check-scenarios
check-scenarios:
	@$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/e2e/all_scenarios.bats

# For a build with sanitizers, which the recorder never has: all but the tests that are mostly the recorder's, or
# mostly waiting for programs whose logs take the same paths as others.
.PHONY: check-command
check-command:
	@$(MAKE) $(AM_MAKEFLAGS) check \
		TESTS='$(filter-out $(RECORDER_TESTS) $(SLOW_SCENARIO_TESTS) $(WEB_TESTS),$(TESTS)) tests/web/model.test.js'
