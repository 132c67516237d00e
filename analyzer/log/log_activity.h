/* Whether a process still writes to a log. This is for reading it: only writers.h decides on shortening it.
 */
#pragma once

#include <stdbool.h>

typedef struct {
    bool is_running;
    bool is_guess; /* its writers cannot be seen from here, so the answer rests on when the file last changed
                    */
} LogActivity;

LogActivity log_activity_of(int fd);
