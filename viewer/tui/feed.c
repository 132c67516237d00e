/* Reads in slices, and rests between rounds for longer the more an analysis costs. */
#include "viewer/tui/feed.h"

enum {
    SLICE_US = 30000,
    REST_US = 500000,
    ENDED_REST_US = 2000000, /* a script may yet start another program of the run */
    REST_PER_COST = 4,
    BEHIND_US = 1500000,
};

int feed_wait_ms(const Feed *feed)
{
    if (!feed->loader || feed->is_paused)
        return G_MAXINT;
    gint64 wait_ms = (feed->due_us - g_get_monotonic_time() + 999) / 1000;
    return (int)CLAMP(wait_ms, 0, G_MAXINT);
}

Analysis *feed_work(Feed *feed)
{
    if (feed_wait_ms(feed))
        return NULL;
    gint64 start_us = g_get_monotonic_time();
    if (!feed->is_reading)
        feed->round_start_us = start_us;
    feed->is_reading = !loader_read(feed->loader, SLICE_US);
    if (feed->is_reading)
        return NULL;
    /* What gave an analysis once goes on giving one. */
    Analysis *analysis = loader_has_news(feed->loader) ? analysis_of_round(feed->loader, NULL) : NULL;
    gint64 now_us = g_get_monotonic_time();
    gint64 rest_us = loader_is_done(feed->loader) ? ENDED_REST_US : REST_US;
    feed->due_us = now_us + MAX(rest_us, REST_PER_COST * (now_us - start_us));
    return analysis;
}

const char *feed_state(const Feed *feed)
{
    if (!feed->loader)
        return NULL;
    if (feed->is_paused)
        return "paused";
    if (loader_is_done(feed->loader))
        return "ended";
    return feed->is_reading && g_get_monotonic_time() - feed->round_start_us > BEHIND_US ? "catching up"
                                                                                         : "live";
}
