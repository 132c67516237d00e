#!/usr/bin/env bats
# Scans: who holds the blocks, what is lost and what is unused, at exit and while the program runs.

load harness

setup() {
    needs_x86_64
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    touch "$BATS_TEST_TMPDIR/stop"
    [[ -z ${companion:-} ]] || wait "$companion" || true
}

scan() {
    heapprof record -q -o "$LOGS" "$@"
}

# start ARGUMENT...: records a program that runs until `finish`.
start() {
    scan -- "$@" >said 3>&- &
    companion=$!
}

finish() {
    touch stop
    wait "$companion"
    companion=
}

# holder_of BYTES: the root and the name of the holder that retains just so much.
holder_of() {
    report_query ".holders[] | select(.retained_bytes == $1) | \"\(.root) \(.name)\""
}

assert_near() {
    (($1 >= $2 - $2 / 50 && $1 <= $2 + $2 / 50)) || assert_equal "$1" "about $2"
}

@test "each kind of root holds its blocks at exit, by interior and tagged pointers too" {
    scan -- "$(compile holders/at_exit.c)"
    assert_equal "$(holder_of 124024)" "static server"
    assert_equal "$(holder_of 2400 | tr ' ' '\n' | sort | xargs)" "and head static tail"
    assert_equal "$(holder_of 2001), $(holder_of 2002), $(holder_of 2003)" "static inside, static tagged, static boxed"
    assert_equal "$(holder_of 2004)" "thread-local of_thread"
    assert_equal "$(holder_of 6007)" "thread-local null"
    assert_contains "$(holder_of 9009)" "stack "
    assert_equal "$(holder_of 5005)" "mapping map_pool"
    assert_equal "$(holder_of 6006), $(holder_of 7007)" "stack wait_for_ever, stack leave"
    assert_equal "$(report_query '.holders[0] | [.blocks, (.path[] | .field)]')" '[2001,null,"queue.first","text"]'
    run -0 heapprof report --by holder "$LOGS"
    assert_contains "$output" ".queue.first → at_exit.c:$(line_of holders/at_exit.c 'queue node')"
    assert_equal "$(find "$LOGS" -type p)" ""
}

@test "lost blocks are led by their heads, and free memory and ended threads hold nothing" {
    local source=holders/at_exit.c text
    scan -- "$(compile $source)"
    assert_equal "$(report_query '.holders[] | select(.retained_bytes == 51200) | [.root, .path[].line]')" \
        "[\"lost\",$(line_of $source 'lost head'),$(line_of $source 'lost text')]"
    assert_equal "$(report_query '.holders[] | select(.root == "cycle") | [.retained_bytes, .path[].line]')" \
        "[10960,$(line_of $source 'first of a cycle'),$(line_of $source 'second of a cycle')]"
    for text in 'in free memory' 'on a stack that has ended' 'in a thread-local that has ended'; do
        (($(line_figure $source "only $text" lost_bytes) > 3000))
    done
    assert_equal "$(report_query .totals.lost_bytes)" $((51200 + 10960 + 3001 + 3002 + 3003))
    assert_equal "$(report_query '.lines[0].line' --sort lost)" "$(line_of $source 'lost text')"
}

@test "after a million blocks that threads freed for each other, the scan has just the live ones" {
    scan -- "$(compile holders/handed_on.c)"
    assert_equal "$(holder_of 51200), $(report_query .totals.lost_bytes)" "static table, 0"
}

@test "the allocator's pointer to the top of its heap does not hold the last block" {
    scan -- "$(compile holders/last_block.c)"
    assert_equal "$(report_query .totals.lost_bytes)" 40008
}

@test "the block that tcmalloc loses as it starts is not the program's" {
    scan -- "$(compile holders/last_block.c -Wl,--no-as-needed -ltcmalloc_minimal)"
    assert_equal "$(report_query '[(.allocator | startswith("tcmalloc")), .totals.lost_bytes]')" '[true,40008]'
}

@test "a pool is not advised for blocks that are lost" {
    scan -- "$(compile holders/many_lost.c)"
    assert_equal "$(report_query '.lines[0] | [.lost_bytes > 4e6, .advice]')" '[true,null]'
}

@test "what a thread's closure captured is held by the thread's function, not by the library that started it" {
    scan -- "$(compile holders/captured.cpp)"
    assert_equal "$(report_query '.holders[0] | [.root, .name]')" '["stack","Worker::operator()"]'
}

@test "lost bytes agree with memcheck's, under glibc and jemalloc" {
    local program theirs
    program=$(compile holders/containers.cpp)
    theirs=$(valgrind --leak-check=summary "$program" 2>&1 | tr -d , |
        awk '/(definitely|indirectly) lost:/ { sum += $4 } END { print sum }')
    ((theirs > 0))
    scan -- "$program"
    assert_near "$(report_query .totals.lost_bytes)" "$theirs"
    rm -r "$LOGS"
    scan -- "$(compile holders/containers.cpp -Wl,--no-as-needed -ljemalloc)"
    assert_equal "$(report_query '.allocator | startswith("jemalloc")')" true
    assert_near "$(report_query .totals.lost_bytes)" "$theirs"
}

@test "blocks that a pool reports have their own holders, and its slabs keep only the rest" {
    local source=holders/pool.c
    scan -- "$(compile $source -I"$SOURCE_DIR/preload/api")" >said
    assert_equal "$(report_query '.holders[] | select(.name == "orders") | [.retained_bytes, .path[].line]' --wrapper pool_take)" \
        "[1000000,$(line_of $source ORDER),$(line_of $source NOTE)]"
    assert_equal "$(report_query .totals.lost_bytes)" 50000
    assert_equal "$(holder_of $(($(<said) - 1050000)))" "static slabs"
}

@test "a forked child has its own scan, and what it inherited can hold its blocks" {
    scan -- "$(compile holders/at_exit.c)" fork
    local child
    child=$(report_query '.processes[] | select(.forked).pid')
    assert_equal "$(report_query '[.totals.lost_bytes, (.holders[] | select(.retained_bytes == 8008).name)]' --process "$child")" \
        '[51200,"the older heap"]'
}

@test "check --no-lost names the lines, and a suppressed head hides what it points to" {
    local source=holders/at_exit.c
    scan -- "$(compile $source)"
    run -3 heapprof check --no-lost "$LOGS"
    assert_contains "$output" "at_exit.c:$(line_of $source 'lost text')"
    [[ $output != *"at_exit.c:$(line_of $source 'queue node')"* ]]
    printf 'leak:%s\n' lose_trees lose_cycles >known
    assert_equal "$(report_query .totals.lost_bytes --suppressions known)" 9006
    echo leak:end_early >>known
    run -0 heapprof check --no-lost --suppressions known "$LOGS"
    assert_contains "$output" "nothing is lost"
}

@test "without a scan the figures are unknown, the gate fails, and both say how to get one" {
    local how
    for how in record 'scan --no-scan --' 'scan --sample=1K --'; do
        rm -rf "$LOGS"
        $how "$(compile holders/at_exit.c)"
        assert_equal "$(report_query '[.totals.lost_bytes, .holders, .lines[].unused_bytes] | unique')" '[null]'
        run -3 heapprof check --no-lost "$LOGS"
        [[ $output == *"given --no-scan"* || $output == *"record without --sample"* ]]
        run -0 heapprof report --by holder "$LOGS"
        assert_contains "$output" "are unknown"
    done
}

# scan_with_memory KIB: records a million blocks on a machine that says that it has so much to spare.
scan_with_memory() {
    echo "MemAvailable: $1 kB" >meminfo
    rm -rf "$LOGS"
    unshare --mount sh -c 'mount --bind meminfo /proc/meminfo && exec "$@"' _ \
        heapprof record -q -o "$LOGS" -- "$(compile long_service.c)" <<<b
}

@test "a heap that is too large for the memory at hand is not scanned, and the report says so" {
    unshare --mount mount --bind /proc/meminfo /proc/meminfo || skip "cannot mount here"
    scan_with_memory 40000
    assert_equal "$(report_query '[.complete, .processes[0].scanned_at_exit, .totals.lost_bytes]')" '[true,false,null]'
    run -3 heapprof check --no-lost "$LOGS"
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "the heap was too large to scan"
    scan_with_memory 4000000
    assert_equal "$(report_query '.processes[0].scanned_at_exit')" true
}

@test "spare capacity, blank tails and duplicates are counted in C++" {
    local source=holders/containers.cpp
    scan -- "$(compile $source)"
    assert_near "$(line_figure $source '// output' unused_bytes)" 19900000
    assert_near "$(line_figure $source '// line' unused_bytes)" 900000
    assert_near "$(line_figure $source '// record' unused_bytes)" 900000
    assert_equal "$(line_figure $source '// name' duplicate_bytes) $(line_figure $source '// name' unused_bytes)" "198000 0"
    assert_equal "$(report_query '.holders[0].path | map(.field)')" '[null,"outputs",null]'
}

@test "spare capacity is counted in Rust, and a full Vec or a boxed slice has none" {
    local source=holders/containers.rs
    (($(rustc --version | cut -d. -f2) >= 76)) || skip "the layouts of this rustc are not all known"
    scan -- "$(compile $source)"
    assert_near "$(line_figure $source '// samples' unused_bytes)" $((3 << 17))
    assert_near "$(line_figure $source '// text' unused_bytes)" $((1 << 20))
    assert_near "$(line_figure $source '// queue' unused_bytes)" $((1 << 20))
    assert_near "$(line_figure $source '// sessions' unused_bytes)" $((33 << 17))
    assert_equal "$(line_figure $source '// full' unused_bytes) $(line_figure $source '// slice' unused_bytes)" "0 0"
    assert_equal "$(report_query '.holders[0] | [.name, .path[0].field]')" '["containers::STATE","sessions"]'
    assert_equal "$(report_query '.holders[] | select(.retained_bytes == 300000) | .path[0].field')" table
}

@test "lasting spare capacity is bloat, and shrinking it lowers RSS and shows in a diff" {
    needs_mapped_log
    start "$(compile holders/containers.cpp)" stop
    await holds '.diagnosis.findings[0].mechanism == "spare-capacity"'
    finish
    run -0 heapprof report "$LOGS"
    assert_contains "$output" shrink_to_fit
    heapprof report --json --top 0 "$LOGS" >before.json
    rm -r "$LOGS"
    scan -- "$(compile holders/containers.cpp)" stop shrink
    (($(report_query .totals.peak_rss_bytes) < $(jq '.totals.peak_rss_bytes - .diagnosis.findings[0].bytes * 2 / 3 | floor' before.json)))
    run -0 heapprof diff before.json "$LOGS"
    [[ $output =~ unused\ +2[01]\ MiB && $output =~ holders\ +2[01]\ MiB.*static\ service ]]
    assert_equal "$(heapprof diff --json before.json "$LOGS" | jq -r '.holders[0].name')" "static service, from main"
}

@test "a local that is freed before the exit is found while its thread waits, or computes" {
    needs_mapped_log
    local mode
    for mode in wait compute; do
        rm -rf "$LOGS" stop
        start "$(compile holders/running.c)" $mode stop
        await holds '.holders[0] | .retained_bytes > 4e6 and .name == "serve"'
        finish
        assert_equal "$(report_query '[.totals.lost_bytes, .totals.live_at_exit_bytes, .holders[0].root]')" '[0,0,"stack"]'
    done
}

@test "fragmentation names the holder of the survivors, not that of the blocks which were freed around them" {
    needs_mapped_log
    local is_right='.diagnosis | .verdict == "fragmentation" and (.findings[0].holder | .name == "survivors" and .retained_bytes < 6e6)'
    start "$(compile holders/survivors.c)" thin stop
    await holds '.holders[0] | .retained_bytes > 39e6 and .name == "batch"'
    touch thin
    await holds "$is_right"
    finish
    holds "$is_right"
}

@test "pointers that keep moving are not lost, and no wait or write is disturbed" {
    start "$(compile holders/running.c)" juggle stop
    await holds '.holders[0] | .retained_bytes > 4e6 and .name == "history"'
    assert_equal "$(report_query .totals.lost_bytes)" 0
    finish
    heapprof check --no-lost "$LOGS"
}

@test "what is lost again and again is a leak, also when a preloaded process is joined" {
    needs_mapped_log
    record "$(compile holders/running.c)" reload stop 3>&- &
    local starter=$!
    await holds '.totals.live_at_exit_bytes > 12e6'
    run -0 heapprof report --by holder "$LOGS"
    assert_contains "$output" "record --pid"
    heapprof record -q --pid "$(report_query '.processes[0].pid')" 3>&- &
    companion=$!
    await holds '.totals.lost_bytes > 7e6'
    finish
    wait "$starter"
    assert_equal "$(report_query '[.totals.lost_bytes, (.diagnosis.findings[0] | .kind, .mechanism, .holder.root)]')" \
        '[8016000,"leak","lost","lost"]'
    assert_equal "$(line_figure holders/running.c '/* item */' calls)" 3000
}

@test "the advice on a leak names the blocks that pile up, not the handle before them" {
    needs_mapped_log
    local source=holders/running.c
    start "$(compile $source)" enqueue stop
    await holds ".diagnosis.findings[0] | .kind == \"leak\" and .holder.path[0].line == $(line_of $source '/* queue */')
        and (.advice | contains(\"from running.c:$(line_of $source '/* item */').\"))"
    finish
}

@test "a scan leaves a fork's pages shared" {
    needs_mapped_log
    start "$(compile holders/running.c)" share stop
    await holds 'any(.holders[]; .name == "history" and .retained_bytes > 4e6)'
    finish
    (($(<said) < 16))
}

@test "no byte of the heap is in the log" {
    scan -- "$(compile holders/containers.cpp)"
    (($(report_query .totals.duplicate_bytes) > 1000000))
    grep -qF outputs "$LOGS"/*
    run -1 grep -E 'x{8}|([a-j])\1{7}' "$LOGS"/*
}

@test "a program exits though its companion is stopped or killed" {
    local signal pid
    for signal in STOP KILL; do
        rm -rf "$LOGS" stop
        heapprof record -q -o "$LOGS" -- "$(compile holders/running.c)" wait stop 3>&- &
        companion=$!
        await holds '.processes[0].pid > 0'
        pid=$(report_query '.processes[0].pid')
        kill -$signal "$companion"
        await is_still "$companion"
        touch stop
        await has_ended "$pid"
        kill -CONT "$companion" 2>/dev/null || true
        wait "$companion" || [[ $signal == KILL ]]
        assert_equal "$(report_query '[.complete, .processes[0].end_code, .processes[0].scanned_at_exit]')" '[true,0,false]'
    done
}

# A stop reaches the other threads only once the one that takes the signal has run.
is_still() {
    ! grep -qs '^State:.[^TZ]' "/proc/$1"/task/*/status
}

@test "a thread that sleeps beneath frames with a frame pointer is unwound to the function that holds" {
    needs_mapped_log
    start "$(compile holders/sleeper.rs)"
    await holds '.holders[0] | .retained_bytes > 1e7 and .name == "sleeper::gather"'
    finish
}
