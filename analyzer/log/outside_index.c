/* Lists a log's reaped and watched processes, and keeps the run's highest figures. */
#include "analyzer/log/outside_index.h"

static void watched_clear(void *watched)
{
    g_free(((LogWatched *)watched)->path);
}

void outside_index_init(OutsideFacts *facts)
{
    *facts = (OutsideFacts){.reaped = g_array_new(FALSE, FALSE, sizeof(LogReaped)),
                            .watched = g_array_new(FALSE, FALSE, sizeof(LogWatched))};
    g_array_set_clear_func(facts->watched, watched_clear);
}

void outside_index_clear(OutsideFacts *facts)
{
    g_array_unref(facts->reaped);
    g_array_unref(facts->watched);
}

static EndPayload checked(EndPayload end)
{
    return end.how <= LOG_END_DETACH ? end : (EndPayload){LOG_END_NONE, 0};
}

static bool add_reaped(OutsideFacts *facts, const ChunkHeader *chunk, const ReapedPayload *payload)
{
    if (chunk->payload_bytes < sizeof *payload)
        return false;
    LogReaped reaped = {*payload, chunk->time_ns};
    reaped.said.end = checked(payload->end);
    g_array_append_val(facts->reaped, reaped);
    return true;
}

static bool add_watched(OutsideFacts *facts, const ChunkHeader *chunk, const WatchedPayload *payload)
{
    if (chunk->payload_bytes < sizeof *payload)
        return false;
    LogWatched watched = {*payload,
                          g_strndup((const char *)(payload + 1), chunk->payload_bytes - sizeof *payload)};
    watched.said.end = checked(payload->end);
    g_array_append_val(facts->watched, watched);
    return true;
}

static bool add_run(OutsideFacts *facts, const ChunkHeader *chunk, const RunPayload *payload)
{
    if (chunk->payload_bytes < sizeof *payload)
        return false;
    facts->has_companion = true;
    if (chunk->time_ns >= facts->run_ns && (payload->flags || payload->peak_bytes)) {
        facts->run = *payload;
        facts->run_ns = chunk->time_ns;
    }
    return true;
}

bool outside_index_add(OutsideFacts *facts, const ChunkHeader *chunk, const void *payload)
{
    if (chunk->kind == CHUNK_REAPED)
        return add_reaped(facts, chunk, payload);
    if (chunk->kind == CHUNK_WATCHED)
        return add_watched(facts, chunk, payload);
    return chunk->kind != CHUNK_RUN || add_run(facts, chunk, payload);
}
