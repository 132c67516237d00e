# `make demo` profiles an example, built as a user would build it.

EXTRA_DIST += examples/catalog.c examples/heapprof_alloc.rs
CLEANFILES += examples/catalog

examples/catalog: examples/catalog.c
	$(AM_V_at)$(MKDIR_P) examples
	$(AM_V_CC)$(CC) $(BASE_CFLAGS) -O2 -g -o $@ '$(abs_srcdir)/examples/catalog.c'

.PHONY: demo
demo: all examples/catalog
	@rm -rf demo-logs
	'$(abs_builddir)/heapprof' run -o '$(abs_builddir)/demo-logs' -- examples/catalog

CLEANFILES += demo-logs/*.heapprof
