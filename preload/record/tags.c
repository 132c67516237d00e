/* Keeps a thread's tag in its lane. */
#include "preload/record/tags.h"

#include "preload/record/lane_entry.h"

#include <string.h>

/* A lane from before a fork serves too, since the next one takes its tag over. */
static Lane *any_own_lane(void)
{
    Lane *entered = thread_lane ? NULL : lane_enter_now();
    if (entered)
        lane_leave(entered);
    return thread_lane;
}

void tag_set(const char *name, size_t most_bytes)
{
    size_t length = name ? strnlen(name, most_bytes < RAW_TAG_BYTES ? most_bytes : RAW_TAG_BYTES - 1) : 0;
    Lane *lane = length ? any_own_lane() : thread_lane;
    if (!lane)
        return;
    if (length)
        memcpy(lane->tag.name, name, length);
    lane->tag.length = (uint8_t)length;
    /* No mark is 0, so the next call takes the slow path. */
    lane->change_mark = 0;
}

void tag_save(char *buffer, size_t size_bytes)
{
    const Lane *lane = thread_lane;
    if (!size_bytes)
        return;
    size_t length = !lane ? 0 : lane->tag.length < size_bytes ? lane->tag.length : size_bytes - 1;
    if (length)
        memcpy(buffer, lane->tag.name, length);
    buffer[length] = '\0';
}
