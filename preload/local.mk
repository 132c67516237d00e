# libheapprof.so, the recorder. It is built as a program, which spares the build libtool.

preloadexecdir = $(libdir)
preloadexec_PROGRAMS = libheapprof.so
# Calls from signal handlers are told from our own only if the hooks make tail calls, which -O1 would not.
# Its assembly names variables, which optimising at link time would rename.
libheapprof_so_CFLAGS = $(BASE_CFLAGS) -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables \
	-fno-builtin-malloc -fno-builtin-free -U_FORTIFY_SOURCE -foptimize-sibling-calls -fno-lto
# Binding at load keeps the loader out of the hooks, and nothing of zstd is exported.
libheapprof_so_LDFLAGS = -shared -Wl,-soname,libheapprof.so -Wl,-z,now,-z,nodelete,-z,defs \
	-Wl,-Bsymbolic-functions,--exclude-libs,ALL,--gc-sections
libheapprof_so_LDADD = $(RECORDER_ZSTD_LIBS)

include_HEADERS = preload/api/heapprof.h

# The Rust crate is installed as source, for use by path.
cratedir = $(pkgdatadir)/crate
cratesourcedir = $(cratedir)/src
dist_crate_DATA = preload/api/Cargo.toml
dist_cratesource_DATA = preload/api/src/counts.rs preload/api/src/lib.rs preload/api/src/recorder.rs \
	preload/api/src/reported.rs preload/api/src/stretches.rs preload/api/src/tags.rs
EXTRA_DIST += preload/api/tests

libheapprof_so_SOURCES =

libheapprof_so_SOURCES += preload/format/addresses.h
libheapprof_so_SOURCES += preload/format/attach.h
libheapprof_so_SOURCES += preload/format/cargo.h
libheapprof_so_SOURCES += preload/format/checksum.h
libheapprof_so_SOURCES += preload/format/details.h
libheapprof_so_SOURCES += preload/format/heap_space.h
libheapprof_so_SOURCES += preload/format/events.h
libheapprof_so_SOURCES += preload/format/file_io.h
libheapprof_so_SOURCES += preload/format/handover.h preload/format/hints.h preload/format/packer.h
libheapprof_so_SOURCES += preload/format/layout.h
libheapprof_so_SOURCES += preload/format/linked.h
libheapprof_so_SOURCES += preload/format/outside.h
libheapprof_so_SOURCES += preload/format/exit_request.h preload/format/scan.h
libheapprof_so_SOURCES += preload/format/packing.h
libheapprof_so_SOURCES += preload/format/parked.h
libheapprof_so_SOURCES += preload/format/checkpoint.h preload/format/ring.h
libheapprof_so_SOURCES += preload/format/size_text.h
libheapprof_so_SOURCES += preload/format/trim.h
libheapprof_so_SOURCES += preload/format/varint.h
libheapprof_so_SOURCES += preload/format/writers.h

libheapprof_so_SOURCES += preload/hooks/attach.c
libheapprof_so_SOURCES += preload/hooks/bypass.c preload/hooks/bypass.h
libheapprof_so_SOURCES += preload/hooks/early_binding.c
libheapprof_so_SOURCES += preload/hooks/entry_hooks.h
libheapprof_so_SOURCES += preload/hooks/exec.c preload/hooks/exec.h
libheapprof_so_SOURCES += preload/hooks/extensions.c preload/hooks/extensions.h
libheapprof_so_SOURCES += preload/hooks/failed_new.c preload/hooks/failed_new.h
libheapprof_so_SOURCES += preload/hooks/identity.c
libheapprof_so_SOURCES += preload/hooks/late_binding.c preload/hooks/late_binding.h
libheapprof_so_SOURCES += preload/hooks/lifecycle.c
libheapprof_so_SOURCES += preload/hooks/limits.c
libheapprof_so_SOURCES += preload/hooks/linked.c preload/hooks/linked.h
libheapprof_so_SOURCES += preload/hooks/malloc.c
libheapprof_so_SOURCES += preload/hooks/mmap.c preload/hooks/mmap.h
libheapprof_so_SOURCES += preload/hooks/operators.c
libheapprof_so_SOURCES += preload/hooks/requests.c
libheapprof_so_SOURCES += preload/hooks/seccomp.c preload/hooks/seccomp.h
libheapprof_so_SOURCES += preload/hooks/syscall.c
libheapprof_so_SOURCES += preload/hooks/threads.c
libheapprof_so_SOURCES += preload/hooks/unless_seen.h
libheapprof_so_SOURCES += preload/hooks/wait.c

libheapprof_so_SOURCES += preload/logfile/encoder.c preload/logfile/encoder.h
libheapprof_so_SOURCES += preload/logfile/file_window.c preload/logfile/file_window.h
libheapprof_so_SOURCES += preload/logfile/log_path.c preload/logfile/log_path.h
libheapprof_so_SOURCES += preload/logfile/log_space.c preload/logfile/log_space.h
libheapprof_so_SOURCES += preload/logfile/log_tail.c preload/logfile/log_tail.h
libheapprof_so_SOURCES += preload/logfile/log_warning.c preload/logfile/log_warning.h
libheapprof_so_SOURCES += preload/logfile/log_writer.c preload/logfile/log_writer.h
libheapprof_so_SOURCES += preload/logfile/memory_limit.c preload/logfile/memory_limit.h
libheapprof_so_SOURCES += preload/logfile/plain_output.c preload/logfile/plain_output.h
libheapprof_so_SOURCES += preload/logfile/storage.c preload/logfile/storage.h
libheapprof_so_SOURCES += preload/logfile/writer_buffers.c preload/logfile/writer_buffers.h
libheapprof_so_SOURCES += preload/logfile/writer_list.c preload/logfile/writer_list.h
libheapprof_so_SOURCES += preload/logfile/writer_steps.h

libheapprof_so_SOURCES += preload/patch/detour.c preload/patch/detour.h
libheapprof_so_SOURCES += preload/patch/instruction.c preload/patch/instruction.h
libheapprof_so_SOURCES += preload/patch/linked_allocator.c preload/patch/linked_allocator.h
libheapprof_so_SOURCES += preload/patch/symbol_file.c preload/patch/symbol_file.h

libheapprof_so_SOURCES += preload/record/areas.c preload/record/areas.h
libheapprof_so_SOURCES += preload/record/calls.h
libheapprof_so_SOURCES += preload/record/exit_wait.c preload/record/exit_wait.h
libheapprof_so_SOURCES += preload/record/failures.c preload/record/failures.h
libheapprof_so_SOURCES += preload/record/lane_entry.c preload/record/lane_entry.h
libheapprof_so_SOURCES += preload/record/image_log.c preload/record/image_log.h
libheapprof_so_SOURCES += preload/record/lane.c preload/record/lane.h
libheapprof_so_SOURCES += preload/record/lane_pool.c preload/record/lane_pool.h
libheapprof_so_SOURCES += preload/record/lane_sweep.c preload/record/lane_sweep.h
libheapprof_so_SOURCES += preload/record/lease.c preload/record/lease.h
libheapprof_so_SOURCES += preload/record/linked_callers.c preload/record/linked_callers.h
libheapprof_so_SOURCES += preload/record/linked_heaps.c preload/record/linked_heaps.h
libheapprof_so_SOURCES += preload/record/mappings.c preload/record/mappings.h
libheapprof_so_SOURCES += preload/record/memory_watch.c preload/record/memory_watch.h
libheapprof_so_SOURCES += preload/record/module_log.c preload/record/module_log.h
libheapprof_so_SOURCES += preload/record/module_path.c preload/record/module_path.h
libheapprof_so_SOURCES += preload/record/nesting.c preload/record/nesting.h
libheapprof_so_SOURCES += preload/record/order.c preload/record/order.h
libheapprof_so_SOURCES += preload/record/outer_call.h
libheapprof_so_SOURCES += preload/record/own_memory.c preload/record/own_memory.h
libheapprof_so_SOURCES += preload/record/process.c preload/record/process.h
libheapprof_so_SOURCES += preload/record/process_notes.c preload/record/process_notes.h
libheapprof_so_SOURCES += preload/record/reading.c preload/record/reading.h
libheapprof_so_SOURCES += preload/record/reading_details.c preload/record/reading_details.h
libheapprof_so_SOURCES += preload/record/allocator_watch.c preload/record/allocator_watch.h
libheapprof_so_SOURCES += preload/record/residency.c preload/record/residency.h
libheapprof_so_SOURCES += preload/record/inner_blocks.c preload/record/inner_blocks.h
libheapprof_so_SOURCES += preload/record/sampled_blocks.c preload/record/sampled_blocks.h
libheapprof_so_SOURCES += preload/record/sampler.c preload/record/sampler.h
libheapprof_so_SOURCES += preload/record/selection.c preload/record/selection.h
libheapprof_so_SOURCES += preload/record/tags.c preload/record/tags.h
libheapprof_so_SOURCES += preload/record/thread_name.c preload/record/thread_name.h
libheapprof_so_SOURCES += preload/record/unhooked_imports.c preload/record/unhooked_imports.h

libheapprof_so_SOURCES += preload/sys/allocators.c preload/sys/allocators.h
libheapprof_so_SOURCES += preload/sys/clock.c preload/sys/clock.h
libheapprof_so_SOURCES += preload/sys/amounts.h
libheapprof_so_SOURCES += preload/sys/compiler.h
libheapprof_so_SOURCES += preload/sys/deep.c preload/sys/deep.h
libheapprof_so_SOURCES += preload/sys/dynamic.c preload/sys/dynamic.h
libheapprof_so_SOURCES += preload/sys/kernel.c preload/sys/kernel.h
libheapprof_so_SOURCES += preload/sys/lock.h
libheapprof_so_SOURCES += preload/sys/lookup.c preload/sys/lookup.h
libheapprof_so_SOURCES += preload/sys/maps_file.c preload/sys/maps_file.h
libheapprof_so_SOURCES += preload/sys/page_query.c preload/sys/page_query.h
libheapprof_so_SOURCES += preload/sys/pages.c preload/sys/pages.h
libheapprof_so_SOURCES += preload/sys/proc_file.c preload/sys/proc_file.h
libheapprof_so_SOURCES += preload/sys/processor.h preload/sys/processor_aarch64.h preload/sys/processor_x86_64.h
libheapprof_so_SOURCES += preload/sys/real.c preload/sys/real.h
libheapprof_so_SOURCES += preload/sys/redirect.c preload/sys/redirect.h
libheapprof_so_SOURCES += preload/sys/sandbox.c preload/sys/sandbox.h
libheapprof_so_SOURCES += preload/sys/settings.c preload/sys/settings.h
libheapprof_so_SOURCES += preload/sys/signals.h
libheapprof_so_SOURCES += preload/sys/status_file.c preload/sys/status_file.h
libheapprof_so_SOURCES += preload/sys/statistics.c preload/sys/statistics.h
libheapprof_so_SOURCES += preload/sys/text.c preload/sys/text.h
libheapprof_so_SOURCES += preload/sys/time_budget.c preload/sys/time_budget.h
libheapprof_so_SOURCES += preload/sys/wakeup.h
libheapprof_so_SOURCES += preload/sys/warn.c preload/sys/warn.h

libheapprof_so_SOURCES += preload/unwind/eh_frame.c preload/unwind/eh_frame.h
libheapprof_so_SOURCES += preload/unwind/modules.c preload/unwind/modules.h
libheapprof_so_SOURCES += preload/unwind/rule.c preload/unwind/rule.h
libheapprof_so_SOURCES += preload/unwind/sites.c preload/unwind/sites.h
libheapprof_so_SOURCES += preload/unwind/stack_tree.c preload/unwind/stack_tree.h
libheapprof_so_SOURCES += preload/unwind/walker.c preload/unwind/walker.h
