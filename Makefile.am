# Each top directory lists its own files in a local.mk.

AM_MAKEFLAGS = --no-print-directory
AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
COMMAND_CPPFLAGS = -DHEAPPROF_BINDIR='"$(bindir)"' -DHEAPPROF_LIBDIR='"$(libdir)"' \
	-DHEAPPROF_PKGLIBEXECDIR='"$(pkglibexecdir)"'

# Code that runs inside a profiled program starts from BASE_CFLAGS and sets its own _LDFLAGS and _LDADD, so that
# it gets neither the sanitizers nor the analyzer's libraries. All other code takes the defaults.
BASE_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZER_FLAGS) $(ANALYZER_CFLAGS) $(CMOCKA_CFLAGS)

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
CLEANFILES =
EXTRA_DIST = quickstart .ci/run
TESTS =

include preload/local.mk
include analyzer/local.mk
include viewer/local.mk
include companion/local.mk
include cli/local.mk
include examples/local.mk
include docs/local.mk
include tests/local.mk
include tests/aarch64/local.mk
include tests/debian/local.mk
include tests/fuzz/local.mk
include tests/bench/local.mk
include tests/lint/local.mk
include tests/web/local.mk
