# The heapprof command.

bin_PROGRAMS += heapprof
heapprof_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS)
heapprof_LDADD = libviewer.a libcompanion.a libanalyzer.a $(ANALYZER_LIBS) $(CURSES_LIBS) $(REMOTE_UNWIND_LIBS)
heapprof_SOURCES =

heapprof_SOURCES += cli/annotate.c
heapprof_SOURCES += cli/argument.c cli/argument.h
heapprof_SOURCES += cli/cargo_heapprof.c
heapprof_SOURCES += cli/cargo_runner.c
heapprof_SOURCES += cli/change_arguments.c cli/change_arguments.h
heapprof_SOURCES += cli/check.c
heapprof_SOURCES += cli/closing_line.c cli/closing_line.h
heapprof_SOURCES += cli/commands.h
heapprof_SOURCES += cli/diff.c
heapprof_SOURCES += cli/export.c
heapprof_SOURCES += cli/export_portable.c cli/export_portable.h
heapprof_SOURCES += cli/limit_text.c cli/limit_text.h
heapprof_SOURCES += cli/main.c
heapprof_SOURCES += cli/message.c cli/message.h
heapprof_SOURCES += cli/out_of_memory.c cli/out_of_memory.h
heapprof_SOURCES += cli/output_file.c cli/output_file.h
heapprof_SOURCES += cli/profile_arguments.c cli/profile_arguments.h
heapprof_SOURCES += cli/record.c
heapprof_SOURCES += cli/recording_arguments.c cli/recording_arguments.h
heapprof_SOURCES += cli/replay.c
heapprof_SOURCES += cli/report.c cli/report.h
heapprof_SOURCES += cli/run.c cli/run.h
heapprof_SOURCES += cli/terminal.c cli/terminal.h
heapprof_SOURCES += cli/top.c
heapprof_SOURCES += cli/view.c

# Cargo runs `cargo heapprof` through a program of this name.
all-local: cargo-heapprof
CLEANFILES += cargo-heapprof

cargo-heapprof: | heapprof
	$(AM_V_GEN)ln -sf heapprof $@

install-exec-hook:
	ln -sf heapprof '$(DESTDIR)$(bindir)/cargo-heapprof'

# Bash loads a command's completion from a file of the command's name.
completiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += cli/completion.bash

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	$(INSTALL_DATA) $(srcdir)/cli/completion.bash '$(DESTDIR)$(completiondir)/heapprof'

uninstall-local:
	rm -f '$(DESTDIR)$(completiondir)/heapprof' '$(DESTDIR)$(bindir)/cargo-heapprof'
