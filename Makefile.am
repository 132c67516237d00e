# Each top directory lists its own files in a local.mk.

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=gnu11 -Wall -Wextra

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
EXTRA_DIST =
TESTS =

include preload/local.mk
include analyzer/local.mk
include cli/local.mk
include tests/local.mk
