# The analyzer: a private library that turns logs into answers.

noinst_LIBRARIES += libanalyzer.a
libanalyzer_a_SOURCES = analyzer/error.c analyzer/error.h

libanalyzer_a_SOURCES += analyzer/log/log_file.h analyzer/log/log_reader.h
libanalyzer_a_SOURCES += analyzer/log/stack_table.c analyzer/log/stack_table.h

libanalyzer_a_SOURCES += analyzer/symbols/symbolizer.h
libanalyzer_a_SOURCES += analyzer/log/log_finish.h

libanalyzer_a_SOURCES += analyzer/replay/figures.c analyzer/replay/figures.h
libanalyzer_a_SOURCES += analyzer/replay/heap.c analyzer/replay/heap.h
libanalyzer_a_SOURCES += analyzer/replay/histogram.c analyzer/replay/histogram.h
libanalyzer_a_SOURCES += analyzer/replay/id_map.h
libanalyzer_a_SOURCES += analyzer/replay/live_blocks.c analyzer/replay/live_blocks.h
libanalyzer_a_SOURCES += analyzer/replay/replay.c analyzer/replay/replay.h
libanalyzer_a_SOURCES += analyzer/replay/timeline.c analyzer/replay/timeline.h

libanalyzer_a_SOURCES += analyzer/profile/attribution.c analyzer/profile/attribution.h
libanalyzer_a_SOURCES += analyzer/profile/builder.c analyzer/profile/builder.h
libanalyzer_a_SOURCES += analyzer/profile/inclusive.c analyzer/profile/inclusive.h
libanalyzer_a_SOURCES += analyzer/profile/ledger.c analyzer/profile/ledger.h
libanalyzer_a_SOURCES += analyzer/profile/load.c analyzer/profile/load.h
libanalyzer_a_SOURCES += analyzer/profile/log_set.c analyzer/profile/log_set.h
libanalyzer_a_SOURCES += analyzer/profile/profile.c analyzer/profile/profile.h
libanalyzer_a_SOURCES += analyzer/profile/ranking.c analyzer/profile/ranking.h

libanalyzer_a_SOURCES += analyzer/report/annotate.c analyzer/report/annotate.h
libanalyzer_a_SOURCES += analyzer/report/json.c analyzer/report/json.h
libanalyzer_a_SOURCES += analyzer/report/screen.c analyzer/report/screen.h
libanalyzer_a_SOURCES += analyzer/report/text.c analyzer/report/text.h
libanalyzer_a_SOURCES += analyzer/report/text_processes.c
libanalyzer_a_SOURCES += analyzer/report/text_table.c
libanalyzer_a_SOURCES += analyzer/report/units.c analyzer/report/units.h
libanalyzer_a_SOURCES += analyzer/report/wording.c analyzer/report/wording.h
