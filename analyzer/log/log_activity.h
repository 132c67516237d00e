/* Tells a reader whether a process still writes to a log. To decide on shortening one, use writers.h. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool is_running;
    bool is_guess; /* its writers cannot be seen from here, so the time of the file's last change decided */
} LogActivity;

LogActivity log_activity_of(int fd);
