/* Records a thread's new name. */
#include "preload/record/thread_name.h"

#include "preload/record/lane_entry.h"

#include <string.h>

void record_thread_name(uint32_t tid, const char *name)
{
    ThreadRecord record = {.tid = tid};
    memcpy(record.name, name, strnlen(name, sizeof record.name - 1));
    Lane *lane = lane_enter_now();
    if (lane) {
        lane_append_record(lane, RECORD_THREAD_NAME, &record, sizeof record);
        lane_leave(lane);
    }
}
