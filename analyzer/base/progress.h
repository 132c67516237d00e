/* How long work tells its caller how far it has come. */
#pragma once

typedef struct {
    void (*update)(void *context, double share); /* from 0 to 1; NULL if nobody wants to know */
    void *context;
} Progress;

static inline void progress_tell(const Progress *progress, double share)
{
    if (progress->update)
        progress->update(progress->context, share);
}
