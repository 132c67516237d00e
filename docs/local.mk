# The manual: the page for man(1), and the pages of docs/.

dist_man_MANS = docs/heapprof.1

EXTRA_DIST += docs
doc_DATA = $(wildcard $(srcdir)/docs/*.md)
docimagesdir = $(docdir)/images
docimages_DATA = docs/images/viewer.png
