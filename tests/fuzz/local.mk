# `make fuzz` runs libFuzzer on the log reader, folding and all that follows them, for FUZZ_SECONDS. It needs clang.
# Mend what it finds, and add the case to finds_test.c.

FUZZ_SECONDS = 300
FUZZ_RECORD = LD_PRELOAD='$(abs_builddir)/libheapprof.so' HEAPPROF_DIR=fuzz/corpus HEAPPROF_QUIET=1

EXTRA_DIST += tests/fuzz/mutator.c tests/fuzz/seed.c
UNIT_TESTS += tests/fuzz/finds_test
tests_fuzz_finds_test_SOURCES = tests/fuzz/finds_test.c tests/fuzz/any_log.c tests/fuzz/any_log.h $(LOG_BUILDER)

.PHONY: fuzz
fuzz: all
	$(MKDIR_P) fuzz/corpus
	$(CC) $(AM_CPPFLAGS) -O1 -pthread -o fuzz/seed $(srcdir)/tests/fuzz/seed.c
	$(FUZZ_RECORD) fuzz/seed 3 && $(FUZZ_RECORD) fuzz/seed 90 && $(FUZZ_RECORD) HEAPPROF_SAMPLE=4k fuzz/seed 20
	./heapprof record -q -o fuzz/corpus -- fuzz/seed 3
	cd $(srcdir) && clang $(DEFS) -I. -D_GNU_SOURCE $(ANALYZER_CFLAGS) -O1 -g -o '$(abs_builddir)/fuzz/fuzzer' \
		-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		$$(ls analyzer/*/*.c viewer/text/*.c viewer/json/*.c | grep -vE '/simulate/|/trials_') \
		tests/fuzz/any_log.c tests/fuzz/mutator.c tests/unit/log/log_builder.c preload/logfile/encoder.c $(ANALYZER_LIBS)
	G_SLICE=always-malloc G_DEBUG=fatal-criticals fuzz/fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=32768 \
		-timeout=10 -malloc_limit_mb=256 -artifact_prefix=fuzz/ fuzz/corpus
