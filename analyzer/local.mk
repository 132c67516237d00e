# The analyzer: a private library that turns logs into answers.

noinst_LIBRARIES += libanalyzer.a
libanalyzer_a_SOURCES = analyzer/error.c analyzer/error.h

libanalyzer_a_SOURCES += analyzer/log/log_file.h analyzer/log/log_reader.h
libanalyzer_a_SOURCES += analyzer/log/stack_table.c analyzer/log/stack_table.h

libanalyzer_a_SOURCES += analyzer/symbols/symbolizer.h
libanalyzer_a_SOURCES += analyzer/log/log_finish.h
