# `make demo` profiles an example, built as a user would build it.

EXTRA_DIST += examples/word_count.c examples/heapprof_alloc.rs
CLEANFILES += examples/word_count

examples/word_count: examples/word_count.c
	$(AM_V_at)$(MKDIR_P) examples
	$(AM_V_CC)$(CC) $(BASE_CFLAGS) -O2 -g -o $@ '$(abs_srcdir)/examples/word_count.c'

.PHONY: demo
demo: all examples/word_count
	@rm -rf demo-logs
	'$(abs_builddir)/heapprof' run -o '$(abs_builddir)/demo-logs' -- examples/word_count

CLEANFILES += demo-logs/*.heapprof
EXTRA_DIST += examples/catalog.c
