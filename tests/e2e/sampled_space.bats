#!/usr/bin/env bats
# What a sampled log tells only with more than its events: the allocator's own word, or a scan.

load harness
load attach

SOURCE=attach/bloated.c

# blames VERDICT MARK: after a little more work, that is the verdict, for the marked line and most of RSS.
blames() {
    tell w
    [[ $(report_query '.diagnosis | [.verdict, .findings[0].line, .findings[0].bytes > 50e6]') == \
        "[\"$1\",$(line_of $SOURCE "// $2"),true]" ]]
}

# preload FLAG KIND: starts the program, built with that flag, under the recorder alone.
preload() {
    teardown
    rm -rf "$LOGS"
    start_target env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_SAMPLE=128K "$(compile $SOURCE "$1")" "$2"
}

@test "an allocator's statistics and the sampled survivors give the line that pins, with an error" {
    needs_mapped_log
    for flag in -ljemalloc -lmimalloc -ltcmalloc_minimal; do
        preload $flag thin
        await blames fragmentation LARGE
        assert_equal "$(report_query '.diagnosis | [.moment.estimated, (.findings[0] | .mechanism, .bytes_error > 0)]')" \
            '[true,"thinned",true]'
    done
}

@test "empty pages go to the line whose samples last lay on them" {
    needs_mapped_log
    MALLOC_CONF=dirty_decay_ms:-1 preload -ljemalloc gaps
    await blames retention LARGE
}

@test "the allocator is not asked under its own locks, and asking leaves no trace" {
    for flag in -ljemalloc -ltcmalloc_minimal; do
        run -0 timeout -s KILL 30 env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_QUIET=1 HEAPPROF_SAMPLE=512K \
            "$(compile allocators/asked.c $flag)"
        assert_equal "$output" 'floating-point flags: 0'
    done
}

@test "under glibc the command walks the heaps, in any arena" {
    needs_mapped_log
    require_ptrace
    start_target heapprof record -q -o "$LOGS" --sample=32K -- "$(compile $SOURCE)" gaps thread
    await blames fragmentation SMALL
    assert_equal "$(report_query '.diagnosis.findings[0].related.line')" "$(line_of $SOURCE '// LARGE')"
    exec {TO_TARGET}>&-
    wait "$TARGET"
    rm -r "$LOGS"
    start_target heapprof record -q -o "$LOGS" --sample=32K -- "$(compile $SOURCE)" fast
    await blames retention LARGE
}

# leaks_into FILTER: after a little more work, the verdict is a leak, and the filter is true of its finding.
leaks_into() {
    tell w
    [[ $(report_query ".diagnosis | .verdict == \"leak\" and (.findings[0] | $1)") == true ]]
}

@test "a leak gets its holder where sampled blocks lead to it, and is never called lost" {
    needs_mapped_log
    require_ptrace
    start_target heapprof record -q -o "$LOGS" --sample=16K -- "$(compile holders/sampled.c)" table
    await leaks_into '.holder | .name == "table" and (.path | length) == 2'
    assert_equal "$(report_query '[.totals.lost_bytes, .holders]')" '[null,null]'
    exec {TO_TARGET}>&-
    wait "$TARGET"
    rm -r "$LOGS"
    start_target heapprof record -q -o "$LOGS" --sample=16K -- "$(compile holders/sampled.c)" list
    await leaks_into '.holder == null and .bytes_error > 0 and (.advice | contains("no path of sampled blocks"))'
}
