/* Builds logs in memory, with the recorder's own encoder. */
#pragma once

#include "analyzer/log/log_file.h"
#include "preload/format/events.h"

typedef struct {
    GByteArray *bytes;
} LogBuilder;

/* Starts a log with one process (pid 100) and one module, /bin/app. */
LogBuilder log_builder_start(void);

LogHeader *log_builder_header(LogBuilder *builder);

/* Returns the chunk's offset. */
uint64_t log_builder_add(LogBuilder *builder, ChunkHeader chunk, const void *payload);

/* Packs `count` events of a stream; `start` says where the stream stands before them. */
uint64_t log_builder_add_events(LogBuilder *builder, uint32_t stream, uint64_t time_ns, EventsHeader start,
                                const RawEvent *events, uint32_t count);

/* Mends the checksums of the header and of every chunk that can still be found. */
void log_builder_reseal(uint8_t *bytes, size_t size_bytes);

/* Opens the bytes as a log file that has no name on any disk. */
LogFile *log_builder_open(const uint8_t *bytes, size_t size_bytes, GError **error);

typedef LogFile *LogOpener(const char *path, uint64_t file_offset, GError **error);
LogFile *log_builder_open_by(LogOpener *opener, const uint8_t *bytes, size_t size_bytes, GError **error);
