# The sources that the build makes for the export formats.

EXPORT_GENERATED = viewer/export/pprof.pb-c.c viewer/export/pprof.pb-c.h viewer/export/flame_graph_script.c
nodist_libviewer_a_SOURCES = $(EXPORT_GENERATED)
CLEANFILES += $(EXPORT_GENERATED)
EXTRA_DIST += viewer/export/pprof.proto viewer/export/flame_graph.js

viewer/export/pprof.pb-c.c: viewer/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/viewer/export/pprof.proto
viewer/export/pprof.pb-c.h: viewer/export/pprof.pb-c.c
	@touch $@
viewer/export/pprof.$(OBJEXT) viewer/export/pprof.pb-c.$(OBJEXT): viewer/export/pprof.pb-c.h

viewer/export/flame_graph_script.c: viewer/export/flame_graph.js
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { echo 'const char flame_graph_script[] = {'; \
		od -An -v -tu1 $(srcdir)/viewer/export/flame_graph.js | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@
