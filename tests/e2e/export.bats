#!/usr/bin/env bats
# heapprof export: options, the limit of size, and the output file. tests/web/export.test.js has the viewers.

load harness

FORMATS=(dhat firefox folded massif pprof speedscope svg)

setup() {
    record "$(compile export_stacks.c)"
    mkdir "$BATS_TEST_TMPDIR/out"
    cd "$BATS_TEST_TMPDIR/out" || return
}

folded_total() {
    heapprof export --format folded "$@" "$LOGS" | awk '{ sum += $NF } END { print sum + 0 }'
}

@test "filters and a range give the report's figures" {
    assert_equal "$(folded_total --filter WORK)" 30000
    assert_equal "$(folded_total --focus wander --metric calls)" 2048
    local after_peak
    after_peak=$(report_query '.totals.peak_time_ns / 1e6 + 30 | floor')ms
    assert_equal "$(folded_total --from "$after_peak")" "$(($(report_query .totals.bytes) - (1 << 20)))"
    assert_equal "$(folded_total --to "$after_peak" --metric live-at-exit)" $((1 << 20))
}

@test "every format stays within --max-size, and says that it merged" {
    for format in "${FORMATS[@]}"; do
        run -0 heapprof export --format "$format" --max-size 24k --metric "$([[ $format == massif ]] && echo peak || echo calls)" -o small "$LOGS"
        (($(gzip -cdf <small | wc -c) <= 24 * 1024))
        # Few stacks hold memory at the peak or the end, which is all that Massif shows.
        [[ $format == massif ]] && continue
        assert_contains "$output" "stacks, with"
        [[ $format == folded ]] || gzip -cdf <small | grep -aq 'are merged'
    done
}

@test "merged stacks keep their shared callers and their line's figures" {
    local line
    line=$(line_of export_stacks.c WANDER)
    heapprof export --own-frames --max-size 4K -o own.folded "$LOGS"
    (($(wc -l <own.folded) < 100))
    assert_equal "$(awk "/^main .*;wander \\(export_stacks.c:$line\\) [0-9]+\$/ { sum += \$NF } END { print sum }" own.folded)" \
        "$(line_figure export_stacks.c WANDER bytes)"
    grep -q ';(merged stacks);wander' own.folded
}

@test "--by function joins a function's lines, and no name splits a folded frame" {
    run -0 --separate-stderr heapprof export --format folded --by function --own-frames --metric calls "$LOGS"
    assert_equal "$(grep wander <<<"$output")" "main$(printf ';wander%.0s' {0..11}) 2048"
    run -0 heapprof export --format folded --own-frames --filter awkward "$LOGS"
    assert_contains "$output" ';awkward (a,b<i>&"]]>�[2J.c:9) 77777'
}

@test "an export of nothing is well formed, and says so" {
    for format in dhat firefox speedscope; do
        run -0 heapprof export --format $format --filter no-such-line -o empty "$LOGS"
        assert_contains "$output" "There are no "
        jq -e . empty >/dev/null
    done
}

@test "a sampled or incomplete log is marked so inside the file" {
    rm -r "$LOGS"
    HEAPPROF_SAMPLE=4k record "$(compile export_stacks.c)"
    heapprof export -o heap.svg "$LOGS"
    grep -q 'figures are estimates' heap.svg
    assert_equal "$(folded_total)" "$(report_query .totals.bytes)"
    truncate -s -100 "$LOGS"/*.heapprof
    heapprof export -o heap.svg "$LOGS"
    grep -q INCOMPLETE heap.svg
}

@test "a failed export leaves the old file, and nothing else" {
    echo old >heap.svg
    run -1 heapprof export -o heap.svg no-such-logs
    run -1 heapprof export -o heap.svg --max-size 100 "$LOGS"
    assert_contains "$output" "raise --max-size"
    # shellcheck disable=SC2016 # the inner shell expands it
    run -1 bash -c 'ulimit -f 8; heapprof export -o heap.svg "$0"' "$LOGS"
    assert_contains "$output" "cannot write heap.svg: File too large"
    assert_equal "$(cat heap.svg) $(ls -A)" "old heap.svg"
}

@test "a replaced file keeps its permissions and the links to it, and a log is never replaced" {
    install -m 640 /dev/null real
    ln -s real link
    heapprof export --format svg -o link "$LOGS"
    assert_equal "$(stat -c %a real) $(readlink link) $(head -c 5 real)" "640 real <?xml"
    run -1 heapprof export --format svg -o "$LOGS"/*.heapprof "$LOGS"
    assert_contains "$output" "are for logs"
}

@test "standard output and a FIFO get the same bytes as a file, and the FIFO stays one" {
    heapprof export -o heap.pb.gz "$LOGS"
    heapprof export --format pprof -o - "$LOGS" | cmp - heap.pb.gz
    mkfifo pipe
    cmp pipe heap.pb.gz &
    heapprof export --format pprof -o pipe "$LOGS"
    wait $!
    [ -p pipe ]
}

@test "binary output is refused on a terminal" {
    # shellcheck disable=SC2016 # the inner shell expands it
    LOGS=$LOGS run -2 script -qec 'heapprof export --format pprof -o - "$LOGS"' /dev/null
    assert_contains "$output" "garble the terminal"
}

@test "bad usage names the choices" {
    run -2 heapprof export --format png -o x "$LOGS"
    assert_contains "$output" "speedscope or svg, not 'png'"
    run -2 heapprof export -o heap.json "$LOGS"
    assert_contains "$output" "choose a format with --format"
    run -2 heapprof export -o heap.svg --metric size "$LOGS"
    assert_contains "$output" "calls, bytes, peak, live or retained"
    run -1 heapprof export -o missing/heap.svg "$LOGS"
    assert_contains "$output" "cannot write missing/heap.svg: No such file or directory"
    assert_equal "$(ls -A)" ""
}

@test "--metric retained draws the holders, and keeps the total when it must merge" {
    needs_x86_64
    heapprof record -o "$LOGS" -- "$(compile view/shop.c)"
    local total receipt out=$BATS_TEST_TMPDIR
    total=$(report_query '[.holders[].retained_bytes] | add')
    receipt=$(line_of view/shop.c 'a receipt */')
    heapprof export --format folded --metric retained -o "$out/all" "$LOGS"
    grep -qE "^static shop;\.receipts;keep_receipt .*\(shop\.c:$receipt\) 30000000\$" "$out/all"
    grep -q '^lost in a cycle;' "$out/all"
    run heapprof export --format folded --metric retained --max-size 150 -o "$out/few" "$LOGS"
    [[ $output == *'steps count only in those above them'* ]]
    assert_equal "$(awk '{ sum += $NF } END { print sum }' "$out/all")" "$total"
    assert_equal "$(awk '{ sum += $NF } END { print sum }' "$out/few")" "$total"
    heapprof export --metric retained -o "$out/speedscope.json" "$LOGS"
    assert_equal "$(jq -c '[.profiles[] | .name, .endValue, (.weights | add)]' "$out/speedscope.json")" \
        "[\"Bytes retained\",$total,$total]"
    heapprof export --metric retained -o "$out/held.svg" "$LOGS"
    grep -q "data-value=\"$total\"><title>all: " "$out/held.svg"
    grep -q '<b>Bytes retained: ' "$out/held.svg"
}

@test "--metric retained is refused without a scan, with a filter, or in a format of stacks" {
    heapprof record --no-scan -o "$LOGS" -- true
    run heapprof export --format folded --metric retained "$LOGS"
    [[ $status == 1 && $output == *'retained bytes are unknown: there was no scan'* ]]
    run heapprof export --format folded --metric retained --filter main "$LOGS"
    [[ $status == 2 && $output == *'takes no --filter'* ]]
    run heapprof export --format massif --metric retained "$LOGS"
    [[ $status == 2 && $output == *'needs a flame graph'* ]]
}
