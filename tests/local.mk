# The tests. Run one with `make check TESTS=tests/e2e/cli.bats`.
#
#   UNIT_TESTS += tests/unit/log/name_test    a cmocka program, from name_test.c, linked with the analyzer
#   E2E_TESTS += tests/e2e/name.bats          a bats file; it starts with `load harness`
#
# Everything in tests/programs/ is distributed, and is compiled by the tests that use it.

UNIT_TESTS =
E2E_TESTS =
include tests/harness.mk

E2E_TESTS += tests/e2e/cli.bats

UNIT_TESTS += tests/unit/replay/replay_test tests/unit/report/units_test
UNIT_TESTS += tests/unit/symbols/symbolizer_test
UNIT_TESTS += tests/unit/profile/builder_test
E2E_TESTS += tests/e2e/report.bats
E2E_TESTS += tests/e2e/targets.bats
E2E_TESTS += tests/e2e/survival.bats
E2E_TESTS += tests/e2e/allocators.bats
E2E_TESTS += tests/e2e/launch.bats
E2E_TESTS += tests/e2e/cargo.bats
E2E_TESTS += tests/e2e/log_files.bats
E2E_TESTS += tests/e2e/dhat.bats
