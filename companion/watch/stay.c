/* Steps the watch, and sleeps on the signals that end it. */
#include "companion/watch/stay.h"

enum { LONGEST_SLEEP_US = 50000 };

/* SIGHUP is not one if it is ignored, as under nohup. */
static sigset_t ending_signals(void)
{
    sigset_t signals;
    struct sigaction hangup;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

sigset_t stay_block_signals(void)
{
    sigset_t endings = ending_signals();
    sigset_t before;
    sigprocmask(SIG_BLOCK, &endings, &before);
    return before;
}

void stay_restore_signals(const sigset_t *mask)
{
    /* A second Ctrl-C must not kill us once the signals are unblocked. */
    sigset_t endings = ending_signals();
    while (sigtimedwait(&endings, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, mask, NULL);
}

void stay_keep(const Stay *stay, const WatchPlan *plan, RunWatch *watch, bool (*goes_on)(const void *context),
               const void *context)
{
    sigset_t endings = ending_signals();
    gint64 end_us = stay->duration_us ? g_get_monotonic_time() + stay->duration_us : G_MAXINT64;
    void *state = stay->begin ? stay->begin(plan, watch) : NULL;
    bool is_over = false;
    while (!is_over && goes_on(context)) {
        if (state)
            stay->step(state, watch);
        gint64 step_us = (gint64)(run_watch_step(watch) / 1000) + 1;
        gint64 wait_us = MIN(end_us - g_get_monotonic_time(), MIN(step_us, LONGEST_SLEEP_US));
        is_over =
            wait_us <= 0 || sigtimedwait(&endings, NULL, &(struct timespec){.tv_nsec = wait_us * 1000}) > 0;
    }
    if (state)
        stay->end(state, watch);
}
