# libheapprof.so, the recorder.
EXTRA_DIST += preload/format/checksum.h preload/format/events.h preload/format/layout.h preload/format/size_text.h preload/format/trim.h preload/format/varint.h
