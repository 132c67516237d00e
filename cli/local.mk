# The heapprof command.

bin_PROGRAMS += heapprof
heapprof_LDADD = libanalyzer.a $(ANALYZER_LIBS)
heapprof_SOURCES = cli/main.c cli/commands.h cli/message.c cli/message.h
