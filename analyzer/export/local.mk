# The export formats, and the sources that the build makes for them.

libanalyzer_a_SOURCES += analyzer/export/dhat.c
libanalyzer_a_SOURCES += analyzer/export/export.c analyzer/export/export.h
libanalyzer_a_SOURCES += analyzer/export/firefox.c
libanalyzer_a_SOURCES += analyzer/export/firefox_table.c analyzer/export/firefox_table.h
libanalyzer_a_SOURCES += analyzer/export/firefox_tracks.c analyzer/export/firefox_tracks.h
libanalyzer_a_SOURCES += analyzer/export/folded.c
libanalyzer_a_SOURCES += analyzer/export/format.h
libanalyzer_a_SOURCES += analyzer/export/labels.c analyzer/export/labels.h
libanalyzer_a_SOURCES += analyzer/export/massif.c
libanalyzer_a_SOURCES += analyzer/export/pprof.c
libanalyzer_a_SOURCES += analyzer/export/sink.c analyzer/export/sink.h
libanalyzer_a_SOURCES += analyzer/export/speedscope.c
libanalyzer_a_SOURCES += analyzer/export/svg.c

EXPORT_GENERATED = analyzer/export/pprof.pb-c.c analyzer/export/pprof.pb-c.h analyzer/export/flame_graph_script.c
nodist_libanalyzer_a_SOURCES = $(EXPORT_GENERATED)
CLEANFILES += $(EXPORT_GENERATED)
EXTRA_DIST += analyzer/export/pprof.proto analyzer/export/flame_graph.js

analyzer/export/pprof.pb-c.c: analyzer/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/analyzer/export/pprof.proto
analyzer/export/pprof.pb-c.h: analyzer/export/pprof.pb-c.c
	@touch $@
analyzer/export/pprof.$(OBJEXT) analyzer/export/pprof.pb-c.$(OBJEXT): analyzer/export/pprof.pb-c.h

analyzer/export/flame_graph_script.c: analyzer/export/flame_graph.js
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { echo 'const char flame_graph_script[] = {'; \
		od -An -v -tu1 $(srcdir)/analyzer/export/flame_graph.js | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

.PHONY: lint-flame-graph
lint: lint-flame-graph

lint-flame-graph:
	$(AM_V_GEN)$(NODE_TOOLS) eslint --max-warnings 0 analyzer/export && \
		tsc --checkJs --allowJs --strict --noEmit --skipLibCheck --target es2022 analyzer/export/flame_graph.js
