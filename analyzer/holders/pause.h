/* How long work lets its caller see to other things. */
#pragma once

#include <stdbool.h>

/* Asked now and then. Returns false to end the work. All zeroes never does. */
typedef struct {
    bool (*goes_on)(void *context);
    void *context;
} Pause;

static inline bool pause_goes_on(Pause pause)
{
    return !pause.goes_on || pause.goes_on(pause.context);
}
