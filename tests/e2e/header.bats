# heapprof.h, and the Rust wrapper that speaks the same protocol.

load harness

@test "a pool's blocks are counted apart from the block that holds them, and once in the peak" {
    record "$(compile own_pool.c -I"$SOURCE_DIR/preload/api")"
    assert_equal "$(report_query .totals.peak_bytes --to drain)" "$(report_query '[.lines[].peak_bytes] | add' --to drain)"
    assert_equal "$(report_query .totals.peak_bytes --to fill)" 6400
    assert_equal "$(line_figure own_pool.c OBJECT calls)" 100
    assert_equal "$(line_figure own_pool.c OBJECT live_at_exit_bytes)" 480
    assert_equal "$(line_figure own_pool.c RESIZED bytes)" 60
    assert_equal "$(line_figure own_pool.c POOL max_live_bytes)" 6400
    assert_equal "$(line_figure own_pool.c POOL live_at_exit_bytes)" 0
}

@test "a pause leaves out allocations, keeps frees, and is told in the report" {
    record "$(compile own_pool.c -I"$SOURCE_DIR/preload/api")"
    assert_no_row own_pool.c HIDDEN
    assert_equal "$(line_figure own_pool.c EARLY live_at_exit_bytes)" 0
    assert_equal "$(line_figure own_pool.c LATE bytes)" 30
    assert_contains "$(report_query .warnings)" 'paused'
}

@test "a phase can be reported on by name" {
    record "$(compile own_pool.c -I"$SOURCE_DIR/preload/api")"
    assert_equal "$(report_query .totals.calls --from fill --to fill)" 101
}

@test "the header needs no flag and does nothing alone, however the program is built" {
    for flags in '-fno-pie -no-pie' '-std=c99 -pedantic -Wall -Wextra -Werror -Wno-language-extension-token' \
        '-x c++ -Wall -Werror' '-static'; do
        read -ra words <<<"$flags"
        gcc -O2 -I"$SOURCE_DIR/preload/api" "${words[@]}" "$PROGRAMS/own_pool.c" -o "$BATS_TEST_TMPDIR/pool"
        assert_equal "$("$BATS_TEST_TMPDIR/pool")" alone
        [[ $flags == -static ]] || assert_equal "$(record "$BATS_TEST_TMPDIR/pool")" loaded
    done
}

# check_pool SOURCE: its blocks are heap, whatever holds them.
check_pool() {
    local program line plan
    program=$(compile reporting_pool.c -I"$SOURCE_DIR/preload/api")
    line=$(line_of reporting_pool.c OBJECT)
    for plan in leak:leak thin:fragmentation drain:retention; do
        rm -rf "$LOGS"
        record "$program" "$1" "${plan%:*}"
        assert_equal "$(report_query '.diagnosis | [.verdict, .findings[0].line]')" "[\"${plan#*:}\",$line]"
        assert_equal "$(report_query '.totals.peak_bytes / 1048576 | floor | . == 39 or . == 40')" true
        assert_equal "$(report_query '.diagnosis.moment.parts | .mappings_bytes + .files_bytes < 8e6')" true
    done
}

@test "a pool in mappings gets the verdicts of a heap" {
    check_pool mmap
}

@test "a pool in malloc's blocks gets them too" {
    check_pool malloc
}

@test "a pool in another's reported blocks gets them too" {
    check_pool arena
    assert_equal "$(line_figure reporting_pool.c ARENA live_at_exit_bytes)" $((40 << 20))
}

@test "a sampled pool counts once, though few of its chunks are known" {
    local bytes program source
    for bytes in 8192 1048576; do
        program=$(compile reporting_pool.c -I"$SOURCE_DIR/preload/api" -DCHUNK_BYTES=$bytes)
        for source in malloc arena; do
            rm -rf "$LOGS"
            HEAPPROF_SAMPLE=32K record "$program" $source leak
            assert_equal "$(report_query '.lines | max_by(.live_at_exit_bytes).line')" "$(line_of reporting_pool.c OBJECT)"
            assert_equal "$(report_query '.totals.peak_bytes / 40960000 | . > 0.8 and . < 1.25')" true
        done
    done
    for source in malloc arena; do
        rm -rf "$LOGS"
        HEAPPROF_SAMPLE=32K record "$program" $source drain
        assert_equal "$(report_query '.diagnosis | [.verdict, .moment.parts.live_bytes < 4e6]')" '["unknown",true]'
    done
}

# Under one chunk in 500 is drawn, so a drawn block seldom lies in a drawn chunk.
@test "the first samples of a pool's chunks lend their bytes, and outlive the blocks at their start" {
    local program source
    program=$(compile reporting_pool.c -I"$SOURCE_DIR/preload/api" -DCHUNK_BYTES=1024)
    for source in malloc:CHUNK arena:ARENA; do
        rm -rf "$LOGS"
        HEAPPROF_SAMPLE=512K record "$program" "${source%:*}" drain
        assert_equal "$(line_figure reporting_pool.c "/* ${source#*:}" live_at_exit_bytes)" "$(line_figure reporting_pool.c "/* ${source#*:}" bytes)"
        # The two estimates differ, and the peak is the greater, but for a stray sample of other blocks.
        assert_equal "$(report_query '.totals.peak_bytes <= ([.lines[].bytes] | max) + 2097152')" true
    done
}

@test "a pool in static data gets them too" {
    check_pool static
}
