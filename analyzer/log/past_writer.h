/* Encodes a past into the columns that past_reader.h reads. Private to this folder. */
#pragma once

#include "analyzer/log/columns.h"
#include "analyzer/log/past.h"

/* The waypoints and the facts. */
void past_write_history(Columns *columns, const Past *past);

/* The tracks, the blocks and the freed places. The threads and streams must be in the columns. */
void past_write_heap(Columns *columns, const Past *past);
