# The heapprof command.
