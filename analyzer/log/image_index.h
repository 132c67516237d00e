/* Indexes what a log says of its program and that program's modules. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"

void image_index_init(LogFile *file);
void image_index_clear(LogFile *file);

/* `end` is that of the payload. */
void image_index_add_image(LogFile *file, const ImagePayload *image, const char *end);
void image_index_add_module(LogFile *file, const ModulePayload *payload, const char *end);
void image_index_add_unhooked(LogFile *file, const UnhookedPayload *payload, const char *end);
void image_index_add_linked(LogFile *file, const LinkedPayload *payload, const char *end);

/* The name of the linked-in allocator with that id, or NULL. */
const char *image_index_find_linked(const LogFile *file, uint32_t id);

/* Names the executable, once its module is known. */
void image_index_settle(LogFile *file);
