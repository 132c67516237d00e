# The viewers: a private library with every output.

noinst_LIBRARIES += libviewer.a

libviewer_a_SOURCES =

libviewer_a_SOURCES += viewer/export/dhat.c
libviewer_a_SOURCES += viewer/export/export.c viewer/export/export.h
libviewer_a_SOURCES += viewer/export/firefox.c
libviewer_a_SOURCES += viewer/export/firefox_table.c viewer/export/firefox_table.h
libviewer_a_SOURCES += viewer/export/firefox_tracks.c viewer/export/firefox_tracks.h
libviewer_a_SOURCES += viewer/export/folded.c
libviewer_a_SOURCES += viewer/export/format.h
libviewer_a_SOURCES += viewer/export/labels.c viewer/export/labels.h
libviewer_a_SOURCES += viewer/export/massif.c
libviewer_a_SOURCES += viewer/export/pprof.c
libviewer_a_SOURCES += viewer/export/retained.c viewer/export/retained.h
libviewer_a_SOURCES += viewer/export/sink.c viewer/export/sink.h
libviewer_a_SOURCES += viewer/export/speedscope.c
libviewer_a_SOURCES += viewer/export/svg.c
libviewer_a_SOURCES += viewer/export/tips.c viewer/export/tips.h

libviewer_a_SOURCES += viewer/html/assets.S
libviewer_a_SOURCES += viewer/html/page.c viewer/html/page.h
libviewer_a_SOURCES += viewer/html/page_account.c
libviewer_a_SOURCES += viewer/html/page_baseline.c
libviewer_a_SOURCES += viewer/html/page_code.c
libviewer_a_SOURCES += viewer/html/page_data.h
libviewer_a_SOURCES += viewer/html/page_diagnosis.c
libviewer_a_SOURCES += viewer/html/page_holders.c
libviewer_a_SOURCES += viewer/html/page_lines.c
libviewer_a_SOURCES += viewer/html/page_processes.c
libviewer_a_SOURCES += viewer/html/page_threads.c
libviewer_a_SOURCES += viewer/html/page_tree.c

libviewer_a_SOURCES += viewer/json/change_json.c viewer/json/change_json.h
libviewer_a_SOURCES += viewer/json/fields.c viewer/json/fields.h
libviewer_a_SOURCES += viewer/json/report_json.c viewer/json/report_json.h
libviewer_a_SOURCES += viewer/json/trials_json.c viewer/json/trials_json.h
libviewer_a_SOURCES += viewer/json/writer.c viewer/json/writer.h

libviewer_a_SOURCES += viewer/text/annotate.c viewer/text/annotate.h
libviewer_a_SOURCES += viewer/text/change_markdown.c
libviewer_a_SOURCES += viewer/text/change_output.h
libviewer_a_SOURCES += viewer/text/change_text.c
libviewer_a_SOURCES += viewer/text/change_wording.c viewer/text/change_wording.h
libviewer_a_SOURCES += viewer/text/screen.c viewer/text/screen.h
libviewer_a_SOURCES += viewer/text/text.c viewer/text/text.h
libviewer_a_SOURCES += viewer/text/text_diagnosis.c
libviewer_a_SOURCES += viewer/text/text_facts.c viewer/text/text_facts.h
libviewer_a_SOURCES += viewer/text/text_holders.c
libviewer_a_SOURCES += viewer/text/text_processes.c
libviewer_a_SOURCES += viewer/text/text_stack.c viewer/text/text_stack.h
libviewer_a_SOURCES += viewer/text/text_table.c
libviewer_a_SOURCES += viewer/text/trials_text.c viewer/text/trials_text.h

libviewer_a_SOURCES += viewer/tui/browser.c viewer/tui/browser.h
libviewer_a_SOURCES += viewer/tui/columns.c viewer/tui/columns.h
libviewer_a_SOURCES += viewer/tui/display.c viewer/tui/display.h
libviewer_a_SOURCES += viewer/tui/feed.c viewer/tui/feed.h
libviewer_a_SOURCES += viewer/tui/help.c viewer/tui/help.h
libviewer_a_SOURCES += viewer/tui/holder_pane.c viewer/tui/holder_pane.h
libviewer_a_SOURCES += viewer/tui/list_pane.c viewer/tui/list_pane.h
libviewer_a_SOURCES += viewer/tui/outline.c viewer/tui/outline.h
libviewer_a_SOURCES += viewer/tui/scroll.c viewer/tui/scroll.h
libviewer_a_SOURCES += viewer/tui/source_pane.c viewer/tui/source_pane.h

include viewer/export/local.mk
include viewer/serve/local.mk
include viewer/web/local.mk
