# The viewers: a private library that draws a Profile as a page or in a terminal.

noinst_LIBRARIES += libviewer.a
libviewer_a_SOURCES =
