/* The resident static data of a process, by variable. */
#pragma once

#include "analyzer/rss/address_space.h"

/* Of a reading with pages. With a NULL `symbolizer` no variable is named. */
StaticData static_data_measure(Symbolizer *symbolizer, const MemoryReading *reading, uint64_t page_bytes);

/* The same, scaled down if need be: a page that was only read is listed, but is no part of RSS. */
StaticData static_data_fit(StaticData data, uint64_t most_bytes);
