# The heapprof command.

bin_PROGRAMS += heapprof
COMMAND_CPPFLAGS = -DHEAPPROF_BINDIR='"$(bindir)"' -DHEAPPROF_LIBDIR='"$(libdir)"' \
	-DHEAPPROF_PKGLIBEXECDIR='"$(pkglibexecdir)"'
heapprof_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS)
heapprof_LDADD = libviewer.a libanalyzer.a $(ANALYZER_LIBS) $(CURSES_LIBS)
heapprof_SOURCES =

heapprof_SOURCES += cli/annotate.c
heapprof_SOURCES += cli/cargo_runner.c
heapprof_SOURCES += cli/change_arguments.c cli/change_arguments.h
heapprof_SOURCES += cli/check.c
heapprof_SOURCES += cli/commands.h
heapprof_SOURCES += cli/diff.c
heapprof_SOURCES += cli/export.c
heapprof_SOURCES += cli/limit_text.c cli/limit_text.h
heapprof_SOURCES += cli/main.c
heapprof_SOURCES += cli/message.c cli/message.h
heapprof_SOURCES += cli/output_file.c cli/output_file.h
heapprof_SOURCES += cli/profile_arguments.c cli/profile_arguments.h
heapprof_SOURCES += cli/record.c
heapprof_SOURCES += cli/replay.c
heapprof_SOURCES += cli/report.c cli/report.h
heapprof_SOURCES += cli/run.c
heapprof_SOURCES += cli/terminal.c cli/terminal.h
heapprof_SOURCES += cli/top.c
heapprof_SOURCES += cli/view.c

heapprof_SOURCES += cli/attach/attachment.h

heapprof_SOURCES += cli/launch/cargo.c cli/launch/cargo.h
heapprof_SOURCES += cli/launch/cargo_cfg.c cli/launch/cargo_cfg.h
heapprof_SOURCES += cli/launch/cargo_config.c cli/launch/cargo_config.h
heapprof_SOURCES += cli/launch/child.c cli/launch/child.h
heapprof_SOURCES += cli/launch/library.c cli/launch/library.h
heapprof_SOURCES += cli/launch/program.c cli/launch/program.h
heapprof_SOURCES += cli/launch/recording.c cli/launch/recording.h
heapprof_SOURCES += cli/launch/rss_watch.c cli/launch/rss_watch.h
heapprof_SOURCES += cli/launch/run_logs.c cli/launch/run_logs.h

heapprof_SOURCES += cli/trial/memory_room.c cli/trial/memory_room.h
heapprof_SOURCES += cli/trial/player_process.c cli/trial/player_process.h
heapprof_SOURCES += cli/trial/runner.c cli/trial/runner.h

if CAN_ATTACH
heapprof_SOURCES += cli/attach/attachment.c
heapprof_SOURCES += cli/attach/injection.c cli/attach/injection.h
heapprof_SOURCES += cli/attach/remote_recorder.c cli/attach/remote_recorder.h
heapprof_SOURCES += cli/attach/safe_point.c cli/attach/safe_point.h
heapprof_SOURCES += cli/attach/signal_frame.c cli/attach/signal_frame.h
heapprof_SOURCES += cli/attach/target.c cli/attach/target.h
heapprof_SOURCES += cli/attach/tracee.c cli/attach/tracee.h
else
heapprof_SOURCES += cli/attach/unsupported.c
endif

# The program that `heapprof replay` runs under each allocator, so it takes no sanitizer and no library.
# The allocators must see its clocks, and the compiler must keep every call.
pkglibexec_PROGRAMS = heapprof-player
heapprof_player_CFLAGS = $(BASE_CFLAGS) -pthread -fno-builtin
heapprof_player_LDFLAGS = -pthread -rdynamic -Wl,-z,now
heapprof_player_LDADD = -ldl
heapprof_player_SOURCES = cli/trial/player/main.c
heapprof_player_SOURCES += cli/trial/player/clock.c cli/trial/player/clock.h
heapprof_player_SOURCES += cli/trial/player/seats.c cli/trial/player/seats.h
heapprof_player_SOURCES += cli/trial/player/system.c cli/trial/player/system.h

# Bash loads a command's completion from a file of the command's name.
completiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += cli/completion.bash

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	$(INSTALL_DATA) $(srcdir)/cli/completion.bash '$(DESTDIR)$(completiondir)/heapprof'

uninstall-local:
	rm -f '$(DESTDIR)$(completiondir)/heapprof'
