# The viewers: a private library that draws a Profile as a page or in a terminal.

noinst_LIBRARIES += libviewer.a

libviewer_a_SOURCES =

libviewer_a_SOURCES += viewer/html/assets.S
libviewer_a_SOURCES += viewer/html/page.c viewer/html/page.h
libviewer_a_SOURCES += viewer/html/page_code.c
libviewer_a_SOURCES += viewer/html/page_data.h
libviewer_a_SOURCES += viewer/html/page_diagnosis.c
libviewer_a_SOURCES += viewer/html/page_lines.c
libviewer_a_SOURCES += viewer/html/page_owners.c
libviewer_a_SOURCES += viewer/html/page_tree.c
libviewer_a_SOURCES += viewer/html/script_json.c viewer/html/script_json.h
libviewer_a_SOURCES += viewer/html/stack_tree.c viewer/html/stack_tree.h

libviewer_a_SOURCES += viewer/tui/browser.c viewer/tui/browser.h
libviewer_a_SOURCES += viewer/tui/columns.c viewer/tui/columns.h
libviewer_a_SOURCES += viewer/tui/display.c viewer/tui/display.h
libviewer_a_SOURCES += viewer/tui/feed.c viewer/tui/feed.h
libviewer_a_SOURCES += viewer/tui/help.c viewer/tui/help.h
libviewer_a_SOURCES += viewer/tui/list_view.c viewer/tui/list_view.h
libviewer_a_SOURCES += viewer/tui/outline.c viewer/tui/outline.h
libviewer_a_SOURCES += viewer/tui/scroll.c viewer/tui/scroll.h
libviewer_a_SOURCES += viewer/tui/sheet.c viewer/tui/sheet.h
libviewer_a_SOURCES += viewer/tui/source_view.c viewer/tui/source_view.h

include viewer/web/local.mk
