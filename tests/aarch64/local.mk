# `make check-aarch64` cross-builds the recorder, runs programs with it under qemu-user, and reads their logs with
# the native command. On Debian it needs:
#
#   dpkg --add-architecture arm64 && apt-get update
#   apt-get install g++-aarch64-linux-gnu qemu-user libzstd-dev:arm64 libstdc++6:arm64

AARCH64_CC = aarch64-linux-gnu-gcc

EXTRA_DIST += tests/aarch64/targets.bats
CLEANFILES += aarch64/libheapprof.so

aarch64/libheapprof.so: $(libheapprof_so_SOURCES)
	$(AM_V_at)$(MKDIR_P) aarch64
	$(AM_V_CCLD)$(AARCH64_CC) $(DEFS) $(AM_CPPFLAGS) $(libheapprof_so_CFLAGS) -O2 -g $(libheapprof_so_LDFLAGS) \
		-o $@ $(filter %.c,$^) -l:libzstd.a

.PHONY: check-aarch64
check-aarch64: aarch64/libheapprof.so
	@$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/aarch64/targets.bats
