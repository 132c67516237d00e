# The companion: a private library with all that touches a running process from outside.

noinst_LIBRARIES += libcompanion.a
libcompanion_a_CPPFLAGS = $(AM_CPPFLAGS) $(COMMAND_CPPFLAGS) $(REMOTE_UNWIND_CFLAGS)

libcompanion_a_SOURCES = companion/remark.h

libcompanion_a_SOURCES += companion/launch/cargo.c companion/launch/cargo.h
libcompanion_a_SOURCES += companion/launch/cargo_cfg.c companion/launch/cargo_cfg.h
libcompanion_a_SOURCES += companion/launch/cargo_config.c companion/launch/cargo_config.h
libcompanion_a_SOURCES += companion/launch/child.c companion/launch/child.h
libcompanion_a_SOURCES += companion/launch/join.c companion/launch/join.h
libcompanion_a_SOURCES += companion/launch/installed_file.c companion/launch/installed_file.h
libcompanion_a_SOURCES += companion/launch/library.c companion/launch/library.h
libcompanion_a_SOURCES += companion/launch/listener.c companion/launch/listener.h
libcompanion_a_SOURCES += companion/launch/program.c companion/launch/program.h
libcompanion_a_SOURCES += companion/launch/recording.c companion/launch/recording.h
libcompanion_a_SOURCES += companion/launch/reporter.c companion/launch/reporter.h
libcompanion_a_SOURCES += companion/launch/run_logs.c companion/launch/run_logs.h

libcompanion_a_SOURCES += companion/watch/forks.c companion/watch/forks.h
libcompanion_a_SOURCES += companion/watch/glibc_heap.c companion/watch/glibc_heap.h
libcompanion_a_SOURCES += companion/watch/memory_files.c companion/watch/memory_files.h
libcompanion_a_SOURCES += companion/watch/pagemap.c companion/watch/pagemap.h
libcompanion_a_SOURCES += companion/watch/payload.h
libcompanion_a_SOURCES += companion/watch/process_memory.c companion/watch/process_memory.h
libcompanion_a_SOURCES += companion/watch/regions.c companion/watch/regions.h
libcompanion_a_SOURCES += companion/watch/smaps.c companion/watch/smaps.h

libcompanion_a_SOURCES += companion/watch/cpu_budget.h
libcompanion_a_SOURCES += companion/watch/exit_handle.c companion/watch/exit_handle.h
libcompanion_a_SOURCES += companion/watch/keeper.c companion/watch/keeper.h
libcompanion_a_SOURCES += companion/watch/log_chore.c companion/watch/log_chore.h
libcompanion_a_SOURCES += companion/watch/packing.c companion/watch/packing.h
libcompanion_a_SOURCES += companion/watch/log_directory.c companion/watch/log_directory.h
libcompanion_a_SOURCES += companion/watch/member.h
libcompanion_a_SOURCES += companion/watch/member_output.c companion/watch/member_output.h
libcompanion_a_SOURCES += companion/watch/process_search.c companion/watch/process_search.h
libcompanion_a_SOURCES += companion/watch/process_facts.c companion/watch/process_facts.h
libcompanion_a_SOURCES += companion/watch/roster.c companion/watch/roster.h
libcompanion_a_SOURCES += companion/watch/run_total.c companion/watch/run_total.h
libcompanion_a_SOURCES += companion/watch/run_watch.c companion/watch/run_watch.h
libcompanion_a_SOURCES += companion/watch/standing.c companion/watch/standing.h
libcompanion_a_SOURCES += companion/watch/stay.c companion/watch/stay.h
libcompanion_a_SOURCES += companion/watch/watched_log.c companion/watch/watched_log.h

if CAN_ATTACH
libcompanion_a_SOURCES += companion/attach/allocator_code.c companion/attach/allocator_code.h
libcompanion_a_SOURCES += companion/attach/attached_set.c companion/attach/attached_set.h
libcompanion_a_SOURCES += companion/attach/attachment.c
libcompanion_a_SOURCES += companion/attach/descendants.c companion/attach/descendants.h
libcompanion_a_SOURCES += companion/attach/live_process.c companion/attach/live_process.h
libcompanion_a_SOURCES += companion/attach/injection.c companion/attach/injection.h
libcompanion_a_SOURCES += companion/attach/remote_patches.c companion/attach/remote_patches.h
libcompanion_a_SOURCES += companion/attach/remote_recorder.c companion/attach/remote_recorder.h
libcompanion_a_SOURCES += companion/attach/safe_point.c companion/attach/safe_point.h
libcompanion_a_SOURCES += companion/attach/signal_frame.c companion/attach/signal_frame.h
libcompanion_a_SOURCES += companion/attach/stack_room.c companion/attach/stack_room.h
libcompanion_a_SOURCES += companion/attach/standstill.c companion/attach/standstill.h
libcompanion_a_SOURCES += companion/attach/target.c companion/attach/target.h
libcompanion_a_SOURCES += companion/attach/tracee.c companion/attach/tracee.h
libcompanion_a_SOURCES += companion/attach/unwinder.c companion/attach/unwinder.h

libcompanion_a_SOURCES += companion/scan/exit_queue.c companion/scan/exit_queue.h
libcompanion_a_SOURCES += companion/scan/followed_heap.c companion/scan/followed_heap.h
libcompanion_a_SOURCES += companion/scan/follower.c companion/scan/follower.h
libcompanion_a_SOURCES += companion/scan/losses.c companion/scan/losses.h
libcompanion_a_SOURCES += companion/scan/process_pages.c companion/scan/process_pages.h
libcompanion_a_SOURCES += companion/scan/root_areas.c companion/scan/root_areas.h
libcompanion_a_SOURCES += companion/scan/roots.c companion/scan/roots.h
libcompanion_a_SOURCES += companion/scan/scan_worker.c companion/scan/scan_worker.h
libcompanion_a_SOURCES += companion/scan/snapshot.c companion/scan/snapshot.h
libcompanion_a_SOURCES += companion/scan/summary.c companion/scan/summary.h
libcompanion_a_SOURCES += companion/scan/thread_copies.c companion/scan/thread_copies.h
libcompanion_a_SOURCES += companion/scan/thread_frames.c companion/scan/thread_frames.h
libcompanion_a_SOURCES += companion/scan/thread_hold.c companion/scan/thread_hold.h
libcompanion_a_SOURCES += companion/scan/wakefulness.c companion/scan/wakefulness.h
libcompanion_a_SOURCES += companion/scan/scanner.c
else
libcompanion_a_SOURCES += companion/attach/unsupported.c companion/scan/unsupported.c
endif
libcompanion_a_SOURCES += companion/attach/attachment.h companion/scan/scanner.h
libcompanion_a_SOURCES += companion/scan/sampled_schedule.c companion/scan/sampled_schedule.h
libcompanion_a_SOURCES += companion/scan/schedule.c companion/scan/schedule.h
