#!/usr/bin/env bats
# heapprof replay predicts the RSS of real runs, and says when it cannot.

load harness

record_shape() {
    SHAPES=$(compile replay/shapes.c)
    rm -rf "$LOGS"
    record "$SHAPES" "$1" >/dev/null
}

# assert_near WHAT PREDICTED REAL: within 15% or 4 MiB.
assert_near() {
    local gap=$(($2 > $3 ? $2 - $3 : $3 - $2))
    ((gap <= 4 * MIB || gap * 100 <= $3 * 15)) && return
    echo "$1: the replay says $(($2 / MIB)) MiB, and a real run $(($3 / MIB)) MiB" >&2
    return 1
}

# assert_predicted SHAPE NAME...: runs the program for real with the variables that the replay gives.
assert_predicted() {
    local shape=$1 name words peak late checks=() options=()
    record_shape "$shape"
    for name in "${@:2}"; do
        options+=(--allocator "$name")
    done
    while read -ra words; do
        (
            read -r peak late < <(env "${words[@]:2}" "$SHAPES" "$shape")
            assert_near "$shape, peak, ${words[*]:2}" "${words[0]}" "$peak" &&
                assert_near "$shape, late, ${words[*]:2}" "${words[1]}" "$late"
        ) &
        checks+=($!)
    done < <(heapprof replay --json "${options[@]}" "$LOGS" | jq -r '.allocators[] |
        [.peak_rss_bytes, .late_rss_bytes] + (.environment | to_entries | map("\(.key)=\(.value)")) | join(" ")')
    assert_equal ${#checks[@]} $(($# - 1))
    for name in "${checks[@]}"; do
        wait "$name"
    done
}

# late_mib NAME: of the JSON in $output.
late_mib() {
    jq ".allocators[] | select(.name == \"$1\") | .late_rss_bytes / $MIB | floor" <<<"$output"
}

# A real run on a busy machine takes longer, so the allocators' timers are off wherever one is compared.
STEADY=(glibc 'jemalloc MALLOC_CONF=dirty_decay_ms:-1' 'mimalloc MIMALLOC_DECOMMIT_DELAY=600000 MIMALLOC_PURGE_DELAY=-1' tcmalloc)

@test "fragmentation is predicted under each allocator" {
    assert_predicted fragmented "${STEADY[@]}" jemalloc-eager mimalloc-eager
}

@test "retention is predicted under each allocator" {
    assert_predicted drained "${STEADY[@]}" jemalloc-eager tcmalloc-eager
}

@test "idle threads keep their arenas" {
    assert_predicted pool "${STEADY[@]}" glibc-one-arena
}

@test "threads that end pass their arenas on" {
    assert_predicted relay glibc jemalloc-eager tcmalloc
    assert_predicted queue glibc
}

@test "only the pages that were touched count, with the memory outside the heap" {
    assert_predicted sparse glibc jemalloc-eager
}

@test "the gaps between aligned blocks are predicted under each allocator" {
    assert_predicted aligned "${STEADY[@]}"
    assert_equal "$(report_query "[.totals.peak_bytes < $MIB, .totals.peak_rss_bytes > 30 * $MIB]")" '[true,true]'
}

@test "a block that is resized with an alignment is replayed" {
    program=$(compile calls/extensions.c)
    LD_PRELOAD=$LIBRARY:libjemalloc.so.2 HEAPPROF_DIR=$LOGS HEAPPROF_QUIET=1 "$program"
    run -0 heapprof replay --json --allocator glibc "$LOGS"
    assert_equal "$(jq -c '[.calls, (.allocators | length)]' <<<"$output")" "[$(report_query .totals.calls),1]"
}

@test "the usual rows show that trimming cures retention" {
    record_shape drained
    run -0 heapprof replay --json "$LOGS"
    assert_equal "$(jq -c '[.allocators[].name | select(contains("-") | not)]' <<<"$output")" \
        '["glibc","jemalloc","mimalloc","tcmalloc"]'
    assert_equal "$(jq -c '[.allocators[] | select(.as_recorded) | .name], .warnings' <<<"$output")" $'["glibc"]\n[]'
    (($(late_mib glibc) >= 22 && $(late_mib glibc-trim) <= 4))
    run -0 heapprof replay --allocator glibc-trim --allocator jemalloc-eager "$LOGS"
    assert_contains "$output" 'glibc-trim would cut late RSS'
    assert_contains "$output" 'Try: call malloc_trim(0) every 0.1 s'
    assert_contains "$output" 'MALLOC_CONF=dirty_decay_ms:0,muzzy_decay_ms:0'
    assert_contains "$output" 'a replay cannot know'
    assert_contains "$(COLUMNS=400 heapprof report "$LOGS")" 'heapprof replay'
}

@test "trimming does not cure fragmentation" {
    record_shape fragmented
    run -0 heapprof replay --allocator glibc --allocator glibc-trim "$LOGS"
    assert_contains "$output" 'None of these lowers RSS'
    assert_contains "$(COLUMNS=400 heapprof report "$LOGS")" 'heapprof replay'
}

@test "an idle day passes at once, and only a background thread purges in it" {
    local day peak late
    day=$(compile replay/idle_day.c "-I$SOURCE_DIR")
    read -r peak late < <(LD_PRELOAD=libjemalloc.so.2 "$day" "$BUILD_DIR/heapprof-player")
    ((peak >= 64 && late >= 32))
    read -r peak late < <(LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=background_thread:true \
        timeout 60 "$day" "$BUILD_DIR/heapprof-player")
    ((peak >= 64 && late <= 16))
}

@test "the recording's settings get a row, and the caller's reach none" {
    MALLOC_ARENA_MAX=2 record_shape pool
    MALLOC_ARENA_MAX=1 run -0 heapprof replay --json "$LOGS"
    assert_equal "$(jq -c '.allocators[] | select(.as_recorded) | [.name, .environment]' <<<"$output")" \
        '["glibc-recorded",{"MALLOC_ARENA_MAX":"2"}]'
    (($(late_mib glibc) > $(late_mib glibc-recorded) + 10))
}

@test "an allocator may be a path, and a bad one is refused by name" {
    record_shape drained
    local path
    path=$(gcc -print-file-name=libjemalloc.so.2)
    run -0 heapprof replay --json --allocator "$path MALLOC_CONF=dirty_decay_ms:0" "$LOGS"
    (($(jq '.allocators[0] | .peak_rss_bytes - .late_rss_bytes' <<<"$output") > 15 * MIB))
    run -2 heapprof replay --allocator dlmalloc "$LOGS"
    assert_contains "$output" "or a library's path, not 'dlmalloc'"
    run -2 heapprof replay --allocator 'glibc fast' "$LOGS"
    run -1 heapprof replay --allocator /no/such.so "$LOGS"
    assert_contains "$output" '/no/such.so: No such file'
    run -1 heapprof replay --allocator "$(gcc -print-file-name=libm.so.6)" "$LOGS"
    assert_contains "$output" 'defines no malloc'
}

@test "a sampled log is refused" {
    HEAPPROF_SAMPLE=512K record_shape none
    run -1 heapprof replay "$LOGS"
    assert_contains "$output" 'the log is sampled'
}

@test "a log that was cut short is replayed with a warning" {
    HEAPPROF_MAX_SIZE=2M record "$(compile "$SOURCE_DIR/tests/bench/workloads/threads.c")" >/dev/null
    run -0 heapprof replay --json --allocator glibc "$LOGS"
    assert_equal "$(jq .complete <<<"$output")" false
    assert_contains "$output" 'the log is incomplete'
}

@test "a forked child is replayed without the heap that it inherited, and says so" {
    record "$(compile replay/shapes.c)" forked >/dev/null
    run -0 heapprof replay --json --allocator glibc "$LOGS"
    assert_contains "$output" 'from before the fork'
    assert_near inherited "$(jq '.allocators[0].late_rss_bytes' <<<"$output")" "$(jq .recorded.late_rss_bytes <<<"$output")"
}

@test "blocks that a pool reports are not replayed" {
    record "$(compile own_pool.c "-I$SOURCE_DIR/preload/api")" >/dev/null
    run -0 heapprof replay --json --allocator glibc "$LOGS"
    assert_contains "$output" 'through heapprof.h'
    (($(jq .calls <<<"$output") < $(report_query .totals.calls)))
}

@test "the player is found in a prefix that was moved" {
    record_shape none
    local prefix="$BATS_TEST_TMPDIR/new place"
    make -s -C "$BUILD_DIR" install-binPROGRAMS install-pkglibexecPROGRAMS DESTDIR="$prefix"
    run -0 "$(find "$prefix" -type f -name heapprof)" replay --allocator glibc "$LOGS"
}
