/* Reads in slices, and rests between rounds for longer the more a snapshot costs. */
#include "viewer/tui/feed.h"

#include "analyzer/diagnose/diagnosis.h"

enum {
    SLICE_US = 30000,
    REST_US = 500000,
    ENDED_REST_US = 2000000, /* a script may yet start another program of the run */
    REST_PER_COST = 4,
    BEHIND_US = 1500000,
};

int feed_wait_ms(const Feed *feed)
{
    if (!feed->follower || feed->is_paused)
        return G_MAXINT;
    gint64 wait_ms = (feed->due_us - g_get_monotonic_time() + 999) / 1000;
    return (int)CLAMP(wait_ms, 0, G_MAXINT);
}

Profile *feed_work(Feed *feed)
{
    if (feed_wait_ms(feed))
        return NULL;
    gint64 start_us = g_get_monotonic_time();
    if (!feed->is_reading)
        feed->round_start_us = start_us;
    feed->is_reading = !follower_read(feed->follower, SLICE_US);
    if (feed->is_reading)
        return NULL;
    /* What gave a profile once goes on giving one. */
    Profile *profile =
        follower_has_news(feed->follower) ? diagnosis_attach(follower_snapshot(feed->follower, NULL)) : NULL;
    gint64 now_us = g_get_monotonic_time();
    gint64 rest_us = follower_is_done(feed->follower) ? ENDED_REST_US : REST_US;
    feed->due_us = now_us + MAX(rest_us, REST_PER_COST * (now_us - start_us));
    return profile;
}

const char *feed_state(const Feed *feed)
{
    if (!feed->follower)
        return NULL;
    if (feed->is_paused)
        return "paused";
    if (follower_is_done(feed->follower))
        return "ended";
    return feed->is_reading && g_get_monotonic_time() - feed->round_start_us > BEHIND_US ? "catching up"
                                                                                         : "live";
}
