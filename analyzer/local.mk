# The analyzer: a private library that turns logs into answers.

noinst_LIBRARIES += libanalyzer.a

libanalyzer_a_SOURCES =

libanalyzer_a_SOURCES += analyzer/error.c analyzer/error.h
libanalyzer_a_SOURCES += analyzer/typed_file.c analyzer/typed_file.h

libanalyzer_a_SOURCES += analyzer/compare/alignment.c analyzer/compare/alignment.h
libanalyzer_a_SOURCES += analyzer/compare/caveats.c analyzer/compare/caveats.h
libanalyzer_a_SOURCES += analyzer/compare/comparison.c analyzer/compare/comparison.h
libanalyzer_a_SOURCES += analyzer/compare/file_pairs.c analyzer/compare/file_pairs.h
libanalyzer_a_SOURCES += analyzer/compare/gate.c analyzer/compare/gate.h
libanalyzer_a_SOURCES += analyzer/compare/leaks.c analyzer/compare/leaks.h
libanalyzer_a_SOURCES += analyzer/compare/likeness.c analyzer/compare/likeness.h
libanalyzer_a_SOURCES += analyzer/compare/line_pairs.c analyzer/compare/line_pairs.h
libanalyzer_a_SOURCES += analyzer/compare/snapshot.c analyzer/compare/snapshot.h

libanalyzer_a_SOURCES += analyzer/diagnose/advice.c analyzer/diagnose/advice.h
libanalyzer_a_SOURCES += analyzer/diagnose/churn.c
libanalyzer_a_SOURCES += analyzer/diagnose/diagnosis.c analyzer/diagnose/diagnosis.h
libanalyzer_a_SOURCES += analyzer/diagnose/fragmentation.c
libanalyzer_a_SOURCES += analyzer/diagnose/inquiry.c analyzer/diagnose/inquiry.h
libanalyzer_a_SOURCES += analyzer/diagnose/leak.c
libanalyzer_a_SOURCES += analyzer/diagnose/moment.c
libanalyzer_a_SOURCES += analyzer/diagnose/non_heap.c
libanalyzer_a_SOURCES += analyzer/diagnose/plateau.c
libanalyzer_a_SOURCES += analyzer/diagnose/retention.c
libanalyzer_a_SOURCES += analyzer/diagnose/spike.c
libanalyzer_a_SOURCES += analyzer/diagnose/trend.c analyzer/diagnose/trend.h

libanalyzer_a_SOURCES += analyzer/log/chunk_events.c analyzer/log/chunk_events.h
libanalyzer_a_SOURCES += analyzer/log/decoder.c analyzer/log/decoder.h
libanalyzer_a_SOURCES += analyzer/log/log_file.c analyzer/log/log_file.h
libanalyzer_a_SOURCES += analyzer/log/log_finish.c analyzer/log/log_finish.h
libanalyzer_a_SOURCES += analyzer/log/log_index.c analyzer/log/log_index.h
libanalyzer_a_SOURCES += analyzer/log/log_reader.c analyzer/log/log_reader.h
libanalyzer_a_SOURCES += analyzer/log/log_scan.c analyzer/log/log_scan.h
libanalyzer_a_SOURCES += analyzer/log/read_ahead.c analyzer/log/read_ahead.h
libanalyzer_a_SOURCES += analyzer/log/sample_reader.c analyzer/log/sample_reader.h
libanalyzer_a_SOURCES += analyzer/log/stack_map.c analyzer/log/stack_map.h
libanalyzer_a_SOURCES += analyzer/log/stack_table.c analyzer/log/stack_table.h
libanalyzer_a_SOURCES += analyzer/log/stream.c analyzer/log/stream.h

libanalyzer_a_SOURCES += analyzer/profile/attribution.c analyzer/profile/attribution.h
libanalyzer_a_SOURCES += analyzer/profile/builder.c analyzer/profile/builder.h
libanalyzer_a_SOURCES += analyzer/profile/call_tree.c analyzer/profile/call_tree.h
libanalyzer_a_SOURCES += analyzer/profile/follower.c analyzer/profile/follower.h
libanalyzer_a_SOURCES += analyzer/profile/inclusive.c analyzer/profile/inclusive.h
libanalyzer_a_SOURCES += analyzer/profile/ledger.c analyzer/profile/ledger.h
libanalyzer_a_SOURCES += analyzer/profile/load.c analyzer/profile/load.h
libanalyzer_a_SOURCES += analyzer/profile/log_notes.c analyzer/profile/log_notes.h
libanalyzer_a_SOURCES += analyzer/profile/log_set.c analyzer/profile/log_set.h
libanalyzer_a_SOURCES += analyzer/profile/metric.h
libanalyzer_a_SOURCES += analyzer/profile/profile.c analyzer/profile/profile.h
libanalyzer_a_SOURCES += analyzer/profile/profile_copy.c analyzer/profile/profile_copy.h
libanalyzer_a_SOURCES += analyzer/profile/pruned_tree.c analyzer/profile/pruned_tree.h
libanalyzer_a_SOURCES += analyzer/profile/ranking.c analyzer/profile/ranking.h
libanalyzer_a_SOURCES += analyzer/profile/stack_merger.c analyzer/profile/stack_merger.h
libanalyzer_a_SOURCES += analyzer/profile/suppressions.c analyzer/profile/suppressions.h

libanalyzer_a_SOURCES += analyzer/replay/address_space.c analyzer/replay/address_space.h
libanalyzer_a_SOURCES += analyzer/amounts.h
libanalyzer_a_SOURCES += analyzer/replay/cohorts.c analyzer/replay/cohorts.h
libanalyzer_a_SOURCES += analyzer/replay/figures.c analyzer/replay/figures.h
libanalyzer_a_SOURCES += analyzer/replay/heap.c analyzer/replay/heap.h
libanalyzer_a_SOURCES += analyzer/replay/histogram.c analyzer/replay/histogram.h
libanalyzer_a_SOURCES += analyzer/replay/id_map.h
libanalyzer_a_SOURCES += analyzer/replay/live_blocks.c analyzer/replay/live_blocks.h
libanalyzer_a_SOURCES += analyzer/replay/memory_history.c analyzer/replay/memory_history.h
libanalyzer_a_SOURCES += analyzer/replay/memory_tracker.c analyzer/replay/memory_tracker.h
libanalyzer_a_SOURCES += analyzer/replay/page_census.c analyzer/replay/page_census.h
libanalyzer_a_SOURCES += analyzer/replay/page_owners.c analyzer/replay/page_owners.h
libanalyzer_a_SOURCES += analyzer/replay/replay.c analyzer/replay/replay.h
libanalyzer_a_SOURCES += analyzer/replay/row_votes.h
libanalyzer_a_SOURCES += analyzer/replay/rss_split.c analyzer/replay/rss_split.h
libanalyzer_a_SOURCES += analyzer/replay/series.c analyzer/replay/series.h
libanalyzer_a_SOURCES += analyzer/replay/series_merge.c analyzer/replay/series_merge.h
libanalyzer_a_SOURCES += analyzer/replay/timeline.c analyzer/replay/timeline.h

libanalyzer_a_SOURCES += analyzer/report/annotate.c analyzer/report/annotate.h
libanalyzer_a_SOURCES += analyzer/report/change_json.c
libanalyzer_a_SOURCES += analyzer/report/change_markdown.c
libanalyzer_a_SOURCES += analyzer/report/change_output.h
libanalyzer_a_SOURCES += analyzer/report/change_text.c
libanalyzer_a_SOURCES += analyzer/report/change_wording.c analyzer/report/change_wording.h
libanalyzer_a_SOURCES += analyzer/report/json.c analyzer/report/json.h
libanalyzer_a_SOURCES += analyzer/report/saved_report.c analyzer/report/saved_report.h
libanalyzer_a_SOURCES += analyzer/report/screen.c analyzer/report/screen.h
libanalyzer_a_SOURCES += analyzer/report/text.c analyzer/report/text.h
libanalyzer_a_SOURCES += analyzer/report/text_diagnosis.c
libanalyzer_a_SOURCES += analyzer/report/text_processes.c
libanalyzer_a_SOURCES += analyzer/report/text_table.c
libanalyzer_a_SOURCES += analyzer/report/trials.h
libanalyzer_a_SOURCES += analyzer/report/trials_json.c
libanalyzer_a_SOURCES += analyzer/report/trials_text.c
libanalyzer_a_SOURCES += analyzer/units.c analyzer/units.h
libanalyzer_a_SOURCES += analyzer/profile/wording.c analyzer/profile/wording.h

libanalyzer_a_SOURCES += analyzer/symbols/binary.c analyzer/symbols/binary.h
libanalyzer_a_SOURCES += analyzer/symbols/call_graph.c analyzer/symbols/call_graph.h
libanalyzer_a_SOURCES += analyzer/symbols/code_pattern.c analyzer/symbols/code_pattern.h
libanalyzer_a_SOURCES += analyzer/symbols/debug_info.c analyzer/symbols/debug_info.h
libanalyzer_a_SOURCES += analyzer/symbols/elf_file.c analyzer/symbols/elf_file.h
libanalyzer_a_SOURCES += analyzer/symbols/file_search.c analyzer/symbols/file_search.h
libanalyzer_a_SOURCES += analyzer/symbols/function_name.c analyzer/symbols/function_name.h
libanalyzer_a_SOURCES += analyzer/symbols/known_code.c analyzer/symbols/known_code.h
libanalyzer_a_SOURCES += analyzer/symbols/library_call.c analyzer/symbols/library_call.h
libanalyzer_a_SOURCES += analyzer/symbols/live_process.c analyzer/symbols/live_process.h
libanalyzer_a_SOURCES += analyzer/symbols/machine_code.c analyzer/symbols/machine_code.h
libanalyzer_a_SOURCES += analyzer/symbols/ownership.c analyzer/symbols/ownership.h
libanalyzer_a_SOURCES += analyzer/symbols/problems.c analyzer/symbols/problems.h
libanalyzer_a_SOURCES += analyzer/symbols/range_index.c analyzer/symbols/range_index.h
libanalyzer_a_SOURCES += analyzer/symbols/source_files.c analyzer/symbols/source_files.h
libanalyzer_a_SOURCES += analyzer/symbols/symbol_table.c analyzer/symbols/symbol_table.h
libanalyzer_a_SOURCES += analyzer/symbols/symbolizer.c analyzer/symbols/symbolizer.h
libanalyzer_a_SOURCES += analyzer/symbols/symbolizer_state.h

libanalyzer_a_SOURCES += analyzer/trial/comparison.c analyzer/trial/comparison.h
libanalyzer_a_SOURCES += analyzer/trial/page_runs.h
libanalyzer_a_SOURCES += analyzer/trial/script.c analyzer/trial/script.h
libanalyzer_a_SOURCES += analyzer/trial/step_queue.h
libanalyzer_a_SOURCES += analyzer/trial/steps.h
libanalyzer_a_SOURCES += analyzer/trial/subject.c analyzer/trial/subject.h
libanalyzer_a_SOURCES += analyzer/trial/thread_ends.c analyzer/trial/thread_ends.h
libanalyzer_a_SOURCES += analyzer/trial/touches.c analyzer/trial/touches.h
libanalyzer_a_SOURCES += analyzer/trial/trial.c analyzer/trial/trial.h

include analyzer/export/local.mk
