# The server of `record --listen`.

pkglibexec_PROGRAMS += heapprof-server
heapprof_server_CPPFLAGS = $(AM_CPPFLAGS) $(HTTP_CFLAGS)
heapprof_server_LDADD = libviewer.a libanalyzer.a $(ANALYZER_LIBS) $(HTTP_LIBS)
heapprof_server_SOURCES = viewer/serve/main.c viewer/serve/live_run.c viewer/serve/live_run.h
