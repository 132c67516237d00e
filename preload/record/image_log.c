/* Describes the program in the log. */
#include "preload/record/image_log.h"

#include "preload/logfile/log_path.h"
#include "preload/logfile/log_writer.h"
#include "preload/record/linked_heaps.h"
#include "preload/record/module_log.h"
#include "preload/sys/allocators.h"
#include "preload/sys/deep.h"
#include "preload/sys/real.h"
#include "preload/sys/settings.h"
#include "preload/sys/warn.h"

#include <string.h>
#include <sys/auxv.h>

enum { MAX_ARGUMENT_BYTES = 64 << 10, MAX_DESCRIPTION_BYTES = 1 << 20 };

const char *image_name(void)
{
    const char *name = settings_arguments()[0];
    return name ? text_file_name(name) : "";
}

static void add_string(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string) + 1);
}

void image_log_describe(uint32_t flags)
{
    LoadedModule *program = modules_find(getauxval(AT_ENTRY));
    ImagePayload fixed = {
        .flags = flags | IMAGE_TELLS_CALL_FACTS |
                 (real.other_malloc && !linked_heaps_serve_malloc() ? IMAGE_MALLOC_HIDDEN : 0),
        .program_module = program ? module_log_id(program) : 0,
    };
    char *payload = deep_scratch();
    Text text = text_over(payload + sizeof fixed, MAX_DESCRIPTION_BYTES);
    add_string(&text, real.allocator_name);
    add_string(&text, real.allocator_version);
    for (char **argument = settings_arguments(); *argument; argument++) {
        bool is_last = text.length > MAX_ARGUMENT_BYTES;
        add_string(&text, is_last ? "..." : *argument);
        fixed.argument_count++;
        if (is_last)
            break;
    }
    for (char **entry = settings_environment(); *entry; entry++)
        if (allocator_is_setting(*entry))
            add_string(&text, *entry);
    memcpy(payload, &fixed, sizeof fixed);
    log_writer_append(
        (ChunkHeader){.kind = CHUNK_IMAGE, .payload_bytes = (uint32_t)(sizeof fixed + text.length)}, payload);
    /* After an attach this needs the loader's lock, which cannot be taken here, so hooks/attach.c does it. */
    if (!(flags & IMAGE_ATTACHED))
        module_log_check_all();
}

void image_log_announce(bool is_only_log)
{
    char buffer[WARN_LINE_BYTES];
    Text line = warn_begin(buffer);
    text_add(&line, is_only_log ? "the log is written" : "the logs are written");
    text_add(&line, "; read with: heapprof report ");
    text_add_quoted(&line, is_only_log ? log_path() : settings.directory);
    warn_send(&line);
}
