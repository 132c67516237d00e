# The analyzer: a private library that turns logs into answers.

noinst_LIBRARIES += libanalyzer.a

libanalyzer_a_SOURCES =

libanalyzer_a_SOURCES += analyzer/base/allocator.c analyzer/base/allocator.h
libanalyzer_a_SOURCES += analyzer/base/amounts.h
libanalyzer_a_SOURCES += analyzer/base/control_group.c analyzer/base/control_group.h
libanalyzer_a_SOURCES += analyzer/base/error.h
libanalyzer_a_SOURCES += analyzer/base/figure.c analyzer/base/figure.h
libanalyzer_a_SOURCES += analyzer/base/hash.h
libanalyzer_a_SOURCES += analyzer/base/id_map.h
libanalyzer_a_SOURCES += analyzer/base/proc_file.c analyzer/base/proc_file.h
libanalyzer_a_SOURCES += analyzer/base/progress.h
libanalyzer_a_SOURCES += analyzer/base/typed_file.c analyzer/base/typed_file.h
libanalyzer_a_SOURCES += analyzer/base/units.c analyzer/base/units.h
libanalyzer_a_SOURCES += analyzer/base/weighted.h

libanalyzer_a_SOURCES += analyzer/compare/alignment.c analyzer/compare/alignment.h
libanalyzer_a_SOURCES += analyzer/compare/caveats.c analyzer/compare/caveats.h
libanalyzer_a_SOURCES += analyzer/compare/comparison.c analyzer/compare/comparison.h
libanalyzer_a_SOURCES += analyzer/compare/digest.c analyzer/compare/digest.h
libanalyzer_a_SOURCES += analyzer/compare/file_pairs.c analyzer/compare/file_pairs.h
libanalyzer_a_SOURCES += analyzer/compare/gate.c analyzer/compare/gate.h
libanalyzer_a_SOURCES += analyzer/compare/leaks.c analyzer/compare/leaks.h
libanalyzer_a_SOURCES += analyzer/compare/likeness.c analyzer/compare/likeness.h
libanalyzer_a_SOURCES += analyzer/compare/line_pairs.c analyzer/compare/line_pairs.h
libanalyzer_a_SOURCES += analyzer/compare/saved_report.c analyzer/compare/saved_report.h

libanalyzer_a_SOURCES += analyzer/diagnose/advice.c analyzer/diagnose/advice.h
libanalyzer_a_SOURCES += analyzer/diagnose/analysis.c analyzer/diagnose/analysis.h
libanalyzer_a_SOURCES += analyzer/diagnose/churn.c
libanalyzer_a_SOURCES += analyzer/diagnose/diagnosis.c analyzer/diagnose/diagnosis.h
libanalyzer_a_SOURCES += analyzer/diagnose/evidence.c analyzer/diagnose/evidence.h
libanalyzer_a_SOURCES += analyzer/diagnose/failure.c
libanalyzer_a_SOURCES += analyzer/diagnose/finding.c analyzer/diagnose/finding.h
libanalyzer_a_SOURCES += analyzer/diagnose/fragmentation.c
libanalyzer_a_SOURCES += analyzer/diagnose/judgement.c analyzer/diagnose/judgement.h
libanalyzer_a_SOURCES += analyzer/diagnose/leak.c
libanalyzer_a_SOURCES += analyzer/diagnose/merged_findings.c analyzer/diagnose/merged_findings.h
libanalyzer_a_SOURCES += analyzer/diagnose/moment.c analyzer/diagnose/moment.h
libanalyzer_a_SOURCES += analyzer/diagnose/non_heap.c
libanalyzer_a_SOURCES += analyzer/diagnose/peak.c analyzer/diagnose/peak.h
libanalyzer_a_SOURCES += analyzer/diagnose/lineless.c
libanalyzer_a_SOURCES += analyzer/diagnose/moment.c analyzer/diagnose/moment.h
libanalyzer_a_SOURCES += analyzer/diagnose/non_heap.c analyzer/diagnose/non_heap.h
libanalyzer_a_SOURCES += analyzer/diagnose/plateau.c
libanalyzer_a_SOURCES += analyzer/diagnose/retention.c
libanalyzer_a_SOURCES += analyzer/diagnose/rules.h
libanalyzer_a_SOURCES += analyzer/diagnose/spike.c
libanalyzer_a_SOURCES += analyzer/diagnose/trend.c analyzer/diagnose/trend.h

libanalyzer_a_SOURCES += analyzer/heap/account.c analyzer/heap/account.h
libanalyzer_a_SOURCES += analyzer/heap/block_change.h
libanalyzer_a_SOURCES += analyzer/heap/figures.c analyzer/heap/figures.h
libanalyzer_a_SOURCES += analyzer/heap/heap.c analyzer/heap/heap.h
libanalyzer_a_SOURCES += analyzer/heap/heap_events.c
libanalyzer_a_SOURCES += analyzer/heap/heap_state.h
libanalyzer_a_SOURCES += analyzer/heap/histogram.c analyzer/heap/histogram.h
libanalyzer_a_SOURCES += analyzer/heap/live_blocks.c analyzer/heap/live_blocks.h

libanalyzer_a_SOURCES += analyzer/history/cell_writer.h
libanalyzer_a_SOURCES += analyzer/history/history.c analyzer/history/history.h
libanalyzer_a_SOURCES += analyzer/history/history_tracker.c analyzer/history/history_tracker.h
libanalyzer_a_SOURCES += analyzer/history/time_axis.h

libanalyzer_a_SOURCES += analyzer/load/builder.c analyzer/load/builder.h
libanalyzer_a_SOURCES += analyzer/load/cargo_children.c analyzer/load/cargo_children.h
libanalyzer_a_SOURCES += analyzer/load/family.c analyzer/load/family.h
libanalyzer_a_SOURCES += analyzer/load/figure_sums.c analyzer/load/figure_sums.h
libanalyzer_a_SOURCES += analyzer/load/fork_levels.c analyzer/load/fork_levels.h
libanalyzer_a_SOURCES += analyzer/load/judge.c analyzer/load/judge.h
libanalyzer_a_SOURCES += analyzer/load/lives.c analyzer/load/lives.h
libanalyzer_a_SOURCES += analyzer/load/loader.c analyzer/load/loader.h
libanalyzer_a_SOURCES += analyzer/load/log_notes.c analyzer/load/log_notes.h
libanalyzer_a_SOURCES += analyzer/load/pass.c analyzer/load/pass.h

libanalyzer_a_SOURCES += analyzer/log/archive.c analyzer/log/archive.h
libanalyzer_a_SOURCES += analyzer/log/chunk_events.c analyzer/log/chunk_events.h
libanalyzer_a_SOURCES += analyzer/log/decoder.c analyzer/log/decoder.h
libanalyzer_a_SOURCES += analyzer/log/log_activity.c analyzer/log/log_activity.h
libanalyzer_a_SOURCES += analyzer/log/log_file.c analyzer/log/log_file.h
libanalyzer_a_SOURCES += analyzer/log/log_finish.c analyzer/log/log_finish.h
libanalyzer_a_SOURCES += analyzer/log/log_index.c analyzer/log/log_index.h
libanalyzer_a_SOURCES += analyzer/log/log_info.h
libanalyzer_a_SOURCES += analyzer/log/log_reader.c analyzer/log/log_reader.h
libanalyzer_a_SOURCES += analyzer/log/log_scan.c analyzer/log/log_scan.h
libanalyzer_a_SOURCES += analyzer/log/log_set.c analyzer/log/log_set.h
libanalyzer_a_SOURCES += analyzer/log/log_tail.c analyzer/log/log_tail.h
libanalyzer_a_SOURCES += analyzer/log/memory_reader.c analyzer/log/memory_reader.h
libanalyzer_a_SOURCES += analyzer/log/memory_reading.h
libanalyzer_a_SOURCES += analyzer/log/outside_index.c analyzer/log/outside_index.h
libanalyzer_a_SOURCES += analyzer/log/read_ahead.c analyzer/log/read_ahead.h
libanalyzer_a_SOURCES += analyzer/log/reading_chunk.c analyzer/log/reading_chunk.h
libanalyzer_a_SOURCES += analyzer/log/reading_index.c analyzer/log/reading_index.h
libanalyzer_a_SOURCES += analyzer/log/stack_map.c analyzer/log/stack_map.h
libanalyzer_a_SOURCES += analyzer/log/stack_table.c analyzer/log/stack_table.h
libanalyzer_a_SOURCES += analyzer/log/stream.c analyzer/log/stream.h

libanalyzer_a_SOURCES += analyzer/profile/call_tree.c analyzer/profile/call_tree.h
libanalyzer_a_SOURCES += analyzer/profile/failed_calls.c analyzer/profile/failed_calls.h
libanalyzer_a_SOURCES += analyzer/profile/failure_tracker.c analyzer/profile/failure_tracker.h
libanalyzer_a_SOURCES += analyzer/profile/inclusive.c analyzer/profile/inclusive.h
libanalyzer_a_SOURCES += analyzer/profile/pattern_index.c analyzer/profile/pattern_index.h
libanalyzer_a_SOURCES += analyzer/profile/memory_wording.c analyzer/profile/memory_wording.h
libanalyzer_a_SOURCES += analyzer/profile/profile.c analyzer/profile/profile.h
libanalyzer_a_SOURCES += analyzer/profile/ranking.c analyzer/profile/ranking.h
libanalyzer_a_SOURCES += analyzer/profile/row_places.c analyzer/profile/row_places.h
libanalyzer_a_SOURCES += analyzer/profile/run_notes.c analyzer/profile/run_notes.h
libanalyzer_a_SOURCES += analyzer/profile/selection.c analyzer/profile/selection.h
libanalyzer_a_SOURCES += analyzer/profile/selection_tracker.c analyzer/profile/selection_tracker.h
libanalyzer_a_SOURCES += analyzer/profile/stack_links.h
libanalyzer_a_SOURCES += analyzer/profile/suppressions.c analyzer/profile/suppressions.h
libanalyzer_a_SOURCES += analyzer/profile/tree_frames.c analyzer/profile/tree_frames.h
libanalyzer_a_SOURCES += analyzer/profile/view.c analyzer/profile/view.h
libanalyzer_a_SOURCES += analyzer/profile/wording.c analyzer/profile/wording.h

libanalyzer_a_SOURCES += analyzer/rss/address_space.c analyzer/rss/address_space.h
libanalyzer_a_SOURCES += analyzer/rss/fork_copies.c analyzer/rss/fork_copies.h
libanalyzer_a_SOURCES += analyzer/rss/last_users.c analyzer/rss/last_users.h
libanalyzer_a_SOURCES += analyzer/rss/page_census.c analyzer/rss/page_census.h
libanalyzer_a_SOURCES += analyzer/rss/row_votes.h
libanalyzer_a_SOURCES += analyzer/rss/rss_point.c analyzer/rss/rss_point.h
libanalyzer_a_SOURCES += analyzer/rss/rss_split.c analyzer/rss/rss_split.h
libanalyzer_a_SOURCES += analyzer/rss/rss_tracker.c analyzer/rss/rss_tracker.h
libanalyzer_a_SOURCES += analyzer/rss/shared_mappings.c analyzer/rss/shared_mappings.h
libanalyzer_a_SOURCES += analyzer/rss/static_data.c analyzer/rss/static_data.h

libanalyzer_a_SOURCES += analyzer/simulate/memory_room.c analyzer/simulate/memory_room.h
libanalyzer_a_SOURCES += analyzer/simulate/page_runs.h
libanalyzer_a_SOURCES += analyzer/simulate/player_process.c analyzer/simulate/player_process.h
libanalyzer_a_SOURCES += analyzer/simulate/runner.c analyzer/simulate/runner.h
libanalyzer_a_SOURCES += analyzer/simulate/script.c analyzer/simulate/script.h
libanalyzer_a_SOURCES += analyzer/simulate/step_queue.h
libanalyzer_a_SOURCES += analyzer/simulate/steps.h
libanalyzer_a_SOURCES += analyzer/simulate/subject.c analyzer/simulate/subject.h
libanalyzer_a_SOURCES += analyzer/simulate/thread_ends.c analyzer/simulate/thread_ends.h
libanalyzer_a_SOURCES += analyzer/simulate/touches.c analyzer/simulate/touches.h
libanalyzer_a_SOURCES += analyzer/simulate/trial.c analyzer/simulate/trial.h
libanalyzer_a_SOURCES += analyzer/simulate/trial_set.c analyzer/simulate/trial_set.h

libanalyzer_a_SOURCES += analyzer/symbols/binary.c analyzer/symbols/binary.h
libanalyzer_a_SOURCES += analyzer/symbols/code_pattern.c analyzer/symbols/code_pattern.h
libanalyzer_a_SOURCES += analyzer/symbols/crates.c analyzer/symbols/crates.h
libanalyzer_a_SOURCES += analyzer/symbols/debug_info.c analyzer/symbols/debug_info.h
libanalyzer_a_SOURCES += analyzer/symbols/elf_file.c analyzer/symbols/elf_file.h
libanalyzer_a_SOURCES += analyzer/symbols/file_search.c analyzer/symbols/file_search.h
libanalyzer_a_SOURCES += analyzer/symbols/function_name.c analyzer/symbols/function_name.h
libanalyzer_a_SOURCES += analyzer/symbols/generated_code.c analyzer/symbols/generated_code.h
libanalyzer_a_SOURCES += analyzer/symbols/known_code.c analyzer/symbols/known_code.h
libanalyzer_a_SOURCES += analyzer/symbols/library_call.c analyzer/symbols/library_call.h
libanalyzer_a_SOURCES += analyzer/symbols/machine_code.c analyzer/symbols/machine_code.h
libanalyzer_a_SOURCES += analyzer/symbols/own_line.c analyzer/symbols/own_line.h
libanalyzer_a_SOURCES += analyzer/symbols/ownership.c analyzer/symbols/ownership.h
libanalyzer_a_SOURCES += analyzer/symbols/problems.c analyzer/symbols/problems.h
libanalyzer_a_SOURCES += analyzer/symbols/range_index.c analyzer/symbols/range_index.h
libanalyzer_a_SOURCES += analyzer/symbols/row_index.c analyzer/symbols/row_index.h
libanalyzer_a_SOURCES += analyzer/symbols/source_files.c analyzer/symbols/source_files.h
libanalyzer_a_SOURCES += analyzer/symbols/stack_search.c analyzer/symbols/stack_search.h
libanalyzer_a_SOURCES += analyzer/symbols/symbol_table.c analyzer/symbols/symbol_table.h
libanalyzer_a_SOURCES += analyzer/symbols/symbolizer.c analyzer/symbols/symbolizer.h
libanalyzer_a_SOURCES += analyzer/symbols/symbolizer_state.h
libanalyzer_a_SOURCES += analyzer/symbols/text_search.c analyzer/symbols/text_search.h
libanalyzer_a_SOURCES += analyzer/symbols/variables.c analyzer/symbols/variables.h

# The program that `heapprof replay` runs under each allocator, so it takes no sanitizer and no library.
# The allocators must see its clocks, and the compiler must keep every call.
pkglibexec_PROGRAMS = heapprof-player
heapprof_player_CFLAGS = $(BASE_CFLAGS) -pthread -fno-builtin
heapprof_player_LDFLAGS = -pthread -rdynamic -Wl,-z,now
heapprof_player_LDADD = -ldl
heapprof_player_SOURCES = analyzer/simulate/player/main.c analyzer/base/proc_file.c
heapprof_player_SOURCES += analyzer/simulate/player/clock.c analyzer/simulate/player/clock.h
heapprof_player_SOURCES += analyzer/simulate/player/threads.c analyzer/simulate/player/threads.h
heapprof_player_SOURCES += analyzer/simulate/player/system.c analyzer/simulate/player/system.h
