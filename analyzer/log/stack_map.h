/* Turns the frame and stack numbers of a stream into the ids of a StackTable. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"

/* What the streams of one process share. */
typedef struct {
    LogFile *file;
    StackTable *table;
    GArray *frames;      /* by the process's frame number: a FrameId plus one, or 0 */
    GHashTable *modules; /* the log's module id to a ModuleId */
    uint64_t spent_count;
    bool has_user_code;
} StackSource;

typedef struct {
    StackId *ids;
    uint32_t count;
    uint32_t capacity;
    uint32_t tree;
    bool is_lost; /* the stream's stack numbers are unknown until its next tree */
} StackMap;

void stack_source_init(StackSource *source, LogFile *file, StackTable *table);
void stack_source_clear(StackSource *source);

/* MODULE_NONE if the log has no module with that id. */
ModuleId stack_source_module(StackSource *source, uint32_t number);

/* The log's module of that path, or else a library with no build id. */
ModuleId stack_source_find_module(StackSource *source, const char *path);
void stack_source_define_frame(StackSource *source, RawEvent event);

void stack_map_start_tree(StackMap *map, uint32_t tree);
void stack_map_append(StackMap *map, StackId id);
void stack_map_define(StackMap *map, StackSource *source, RawEvent event);

/* After lost events: the stacks that they defined become unknown. */
void stack_map_skip_to(StackMap *map, StackSource *source, const EventsHeader *header);

static inline StackId stack_map_find(const StackMap *map, uint64_t number)
{
    return G_LIKELY(number < map->count) ? map->ids[number] : STACK_UNKNOWN;
}
