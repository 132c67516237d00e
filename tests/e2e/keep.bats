#!/usr/bin/env bats
# `record --keep`: a log that stays small, and loses no total. The program waits for the folding after each
# piece of work, so that no test depends on the companion's speed.

load harness
load attach
load long_service

setup() {
    needs_mapped_log
    cd "$BATS_TEST_TMPDIR" || return
}

takes_at_most() {
    (($(du -sk "$LOGS" | cut -f1) <= $1))
}

# work ORDER COUNT KIB: has the order carried out so often, and waits each time until the log is that small.
work() {
    local round
    for ((round = 0; round < $2; round++)); do
        tell "$1"
        await takes_at_most "$3"
    done
}

assert_folded_and_complete() {
    assert_equal "$(report_query '[.complete, .processes[0].folded_until_ns > 0]')" '[true,true]'
}

@test "a log goes round its ring, with exact totals, old lines, a late leak and what is lost" {
    start --keep 2M --max-size 32M
    tell t
    work w 40 2300
    work l 20 2300
    finish
    assert_folded_and_complete
    assert_equal "$(figures SERVE calls live_at_exit_blocks)" '[6000000,4096]'
    assert_equal "$(figures SETTINGS calls live_at_exit_bytes)" '[100,300000]'
    assert_equal "$(figures IDLE calls live_at_exit_bytes)" '[1,77]'
    assert_equal "$(figures LEAK calls live_at_exit_bytes)" '[10000,40000000]'
    assert_equal "$(report_query '.diagnosis | [.verdict, .findings[0].line, .findings[0].holder.root]')" \
        "[\"leak\",$(line_of "$SERVICE" "/* LEAK"),\"lost\"]"
    (($(cat "$LOGS"/* | wc -c) < 2300 * 1024))
    assert_equal "$(count_logs) $(find "$LOGS" -type f | wc -l)" '1 1'
}

@test "free space that was left in the folded part still gets its line" {
    start --keep 1M
    tell g
    work w 8 1300
    finish
    assert_folded_and_complete
    assert_equal "$(report_query '.diagnosis | [.verdict, .findings[0].line]')" \
        "[\"fragmentation\",$(line_of "$SERVICE" "/* SESSION")]"
}

@test "every command reads a folded log, and a range in its past says that it is coarse" {
    start --keep 1M
    work l 6 1300
    finish
    local format
    for format in dhat firefox folded massif pprof speedscope svg; do
        heapprof export --format $format -o "out.$format" "$LOGS"
    done
    heapprof check --max-calls 1M "$LOGS"
    heapprof export -o copy.heapprof "$LOGS"
    assert_equal "$(LOGS=copy.heapprof report_query '.totals')" "$(report_query '.totals')"
    assert_equal "$(report_query '[.groups[].calls] | add' --by thread)" "$(report_query '.totals.calls')"
    local middle
    middle=$(report_query '.processes[0].folded_until_ns / 2e6 | floor')ms
    assert_contains "$(report_query '.warnings[]' --from "$middle")" '--keep has left only sums of the time before'
    (($(report_query .totals.calls --from "$middle") + $(report_query .totals.calls --to "$middle") == $(report_query .totals.calls)))
    run heapprof replay "$LOGS"
    assert_equal "$status" 1
    assert_contains "$output" 'a replay needs each call'
}

@test "a report of a running log is exact while it is being folded, and so is one after both are killed" {
    start --keep 1M
    local round
    for round in 1 2 3 4 5 6; do
        printf www >&"$TO_TARGET"
        assert_equal "$(figures SETTINGS calls live_at_exit_bytes)" '[100,300000]'
        hear && hear && hear
        assert_equal "$(figures SERVE calls live_at_exit_blocks)" "[$((round * 300000)),4096]"
    done
    await takes_at_most 1300
    tell w
    kill -KILL "$RECORDER"
    tell w
    kill -KILL "$TARGET"
    await test ! -e "/proc/$TARGET/fd/0"
    assert_folded_and_complete
    assert_equal "$(figures SERVE calls live_at_exit_blocks)" '[2000000,4096]'
}

@test "forked workers that came and went stay in the totals" {
    start --keep 1M
    work f 8 1400
    finish
    assert_folded_and_complete
    assert_equal "$(report_query '[.processes[] | select(.calls == 100000 and .end == "exit")] | length')" 8
}

@test "live blocks that outgrow the bound are told of once, and the log goes on" {
    start --keep 1M --no-scan
    tell b
    until grep -q outgrows messages; do tell w; done
    work w 6 100000
    finish
    assert_equal "$(grep -c 'outgrows --keep 1.0 MiB: its live blocks' messages)" 1
    assert_folded_and_complete
    assert_equal "$(figures BULK calls live_at_exit_blocks)" '[1000000,1000000]'
}

@test "a process that was preloaded, with a thread asleep in its first buffer, is bounded once it is joined" {
    require_ptrace
    start_target env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_QUIET=1 "$(compile "$SERVICE")"
    tell t
    work w 4 100000
    heapprof record -q --pid "$TARGET" --keep 2M 3>&- {TO_TARGET}>&- &
    RECORDER=$!
    work w 6 2300
    finish
    assert_folded_and_complete
    assert_equal "$(figures SERVE calls live_at_exit_blocks)" '[1000000,4096]'
    assert_equal "$(figures IDLE calls live_at_exit_bytes)" '[1,77]'
}

@test "an attach is bounded too" {
    require_ptrace
    start_target "$(compile "$SERVICE")"
    attach --keep 2M
    work w 10 2300
    detach
    assert_folded_and_complete
    assert_equal "$(figures SERVE calls)" '[1000000]'
}

@test "a bound that cannot work is refused, and a full log points to --keep" {
    run -2 heapprof record --keep 100K -- true
    assert_contains "$output" '--keep takes a size from 1M to 256G'
    run -2 heapprof record --keep 64M --max-size 100M -- true
    assert_contains "$output" 'needs a --max-size of 256 MiB or more'
    run heapprof record -o "$LOGS" --max-size 200K -- "$(compile "$SERVICE")" <<<ww
    assert_contains "$output" "'heapprof record --keep SIZE'"
}
