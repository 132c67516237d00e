# libheapprof.so, the recorder.
