/* Each note is one small chunk. */
#include "preload/record/process_notes.h"

#include "preload/logfile/log_writer.h"
#include "preload/record/process.h"
#include "preload/sys/deep.h"

#include <limits.h>
#include <string.h>

typedef struct {
    ChunkHeader chunk;
    const void *payload;
} Note;

static void write_note(void *argument)
{
    Note *note = argument;
    note->chunk.time_ns = log_writer_now_ns();
    log_writer_append(note->chunk, note->payload);
}

void process_note_fact(uint32_t kind)
{
    if (process_prepare())
        deep_run(write_note, &(Note){{.kind = kind}, ""});
}

typedef struct {
    ChildPayload fixed;
    const char *path;
} ChildNote;

static void write_child(void *argument)
{
    const ChildNote *note = argument;
    char *payload = deep_scratch();
    size_t length = strnlen(note->path, PATH_MAX);
    memcpy(payload, &note->fixed, sizeof note->fixed);
    memcpy(payload + sizeof note->fixed, note->path, length);
    ChunkHeader chunk = {.kind = CHUNK_CHILD, .payload_bytes = (uint32_t)(sizeof note->fixed + length)};
    chunk.time_ns = log_writer_now_ns();
    log_writer_append(chunk, payload);
}

void process_note_child(uint32_t pid, const char *path, uint32_t flags)
{
    ChildNote note = {{pid, flags}, path};
    process_get_ready();
    if (!log_writer_is_stopped())
        deep_run(write_child, &note);
}

void process_note_other(uint32_t kind, const void *payload, uint32_t size_bytes)
{
    process_get_ready();
    if (!log_writer_is_stopped())
        deep_run(write_note, &(Note){{.kind = kind, .payload_bytes = size_bytes}, payload});
}
