#!/usr/bin/env bats
# Logs that outlive their binaries: those of `heapprof run`, and `export --format portable`.

load harness

OWNERS=symbols/owners.c

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir made
    cp --no-preserve=mode "$PROGRAMS"/{$OWNERS,steps.c} made
}

teardown() {
    touch "$BATS_TEST_TMPDIR/go"
}

# build NAME [FLAG...]
build() {
    gcc -O2 -g "$PWD/made/$1.c" -o "made/$1" -lz "${@:2}"
}

# whole_report LOGS [OPTION...]: all of the JSON report but the source text.
whole_report() {
    heapprof report --json --top 0 "$@" | jq -S 'del(.. | .source?)'
}

pool_row() {
    report_query '.lines[] | select(.bytes == 222) | [.line, .function, .source]'
}

@test "a portable log of several programs gives every report again, with no binary and no source" {
    local options choices=('' '--by stack' '--own libz' --no-default-wrappers '--wrapper pool_get' '--process derived')
    cp "$PROGRAMS/symbols/derived.rs" made
    rustc -O -Cdebuginfo=1 --edition 2021 "$PWD/made/derived.rs" -o made/derived
    build owners
    build owners -s -o made/stripped
    build steps
    record sh -c 'made/owners; made/stripped; made/derived; made/steps 100 child-exits; exit 0'
    for options in "${choices[@]}"; do
        # shellcheck disable=SC2086 # the words are options
        whole_report "$LOGS" $options >"before$options"
    done
    heapprof export -o run.heapprof "$LOGS"
    heapprof export --format portable run.heapprof >again.heapprof
    rm -r made "$LOGS"
    for options in "${choices[@]}"; do
        # shellcheck disable=SC2086
        whole_report run.heapprof $options | diff "before$options" -
    done
    whole_report again.heapprof | diff before -
    assert_equal "$(LOGS=run.heapprof report_query '[.lines[] | select(.code == "own") | .source] | unique')" '[null]'
    heapprof check --focus pool_get --max-calls 1 run.heapprof
    heapprof replay --process steps --allocator glibc run.heapprof
}

@test "--with-source adds the source, and a copy without it leaves it out again" {
    build owners
    record made/owners
    heapprof export --with-source -o with.heapprof "$LOGS"
    rm -r made
    assert_contains "$(heapprof annotate owners.c with.heapprof)" 'kept = pool_get(222);'
    heapprof export -o without.heapprof with.heapprof
    assert_equal "$(LOGS=without.heapprof pool_row)" "[$(line_of $OWNERS IN_POOL),\"pool_get\",null]"
}

@test "beside its originals a portable log counts once, and it replaces only its own kind" {
    build steps
    record sh -c 'made/steps 100; made/steps 10; exit 0'
    heapprof export -o "$LOGS/run.heapprof" "$LOGS"
    rm -r made
    heapprof export -o "$LOGS/run.heapprof" "$LOGS"
    assert_equal "$(line_figure steps.c COUNTED calls) $(report_query .complete)" '110 true'
    run -1 heapprof export -o "$LOGS"/sh.*.heapprof "$LOGS"
    assert_contains "$output" 'it is a recorded log'
    run -2 heapprof export -o part.heapprof --from 1s "$LOGS"
    assert_contains "$output" 'holds the whole run'
}

@test "what a log lacks stays known, and so does a portable file's lost end" {
    build steps
    record sh -c 'made/steps 100; made/steps 10; exit 0'
    heapprof export -o whole.heapprof "$LOGS"
    for cut in 100 "$(($(stat -c %s "$LOGS"/steps.* | tail -1) - 100))" "$(stat -c %s "$LOGS"/steps.* | tail -1)"; do
        head -c "-$cut" whole.heapprof >cut.heapprof
        assert_equal "$(LOGS=cut.heapprof report_query '[.complete, any(.warnings[]; test("cut short"))]')" '[false,true]'
    done
    truncate -s -100 "$LOGS"/sh.*
    heapprof export -o short.heapprof "$LOGS"
    assert_equal "$(LOGS=short.heapprof report_query '[.complete, any(.warnings[]; test("cut short"))]')" '[false,true]'
}

@test "a program that was killed, or still runs, is exported with the calls in its open buffers" {
    needs_mapped_log
    build steps
    LOGS=killed run -137 record made/steps 1234 kill
    heapprof export -o killed.heapprof killed
    record made/steps 100 touch=ready await=go 5 3>&- &
    await test -e ready
    heapprof export -o "$LOGS/early.heapprof" "$LOGS"
    touch go
    wait $!
    assert_equal "$(LOGS=killed.heapprof line_figure steps.c COUNTED calls)" 1234
    assert_equal "$(LOGS=$LOGS/early.heapprof line_figure steps.c COUNTED calls)" 100
    assert_equal "$(LOGS=$LOGS/early.heapprof report_query '.processes[0].end')" running
    assert_equal "$(line_figure steps.c COUNTED calls)" 105
}

@test "the next build does not blind the log of a run, with or without a build id" {
    local line id
    line=$(line_of $OWNERS IN_POOL)
    for id in sha1 none; do
        cp --no-preserve=mode "$PROGRAMS/$OWNERS" made
        build owners -Wl,--build-id=$id
        rm -rf "$LOGS"
        heapprof run -o "$LOGS" -- made/owners
        whole_report "$LOGS" --by stack | jq 'del(.warnings)' >before
        sed -i -e '1i int moved(int by) { return by * 3; }' -e 's/malloc(size); /malloc(size + 1); /' made/owners.c
        build owners -Wl,--build-id=$id
        whole_report "$LOGS" --by stack | jq 'del(.warnings)' | diff before -
        assert_equal "$(pool_row)" "[$line,\"pool_get\",\"return kept = calloc(1, size); /* IN_POOL */\"]"
        assert_equal "$(report_query '.lines[] | select(.bytes == 111) | .source' --no-default-wrappers)" null
        assert_contains "$(report_query '.warnings | select(length == 1)[]')" 'owners.c has changed since owners was built'
        run -1 heapprof annotate owners.c "$LOGS"
        assert_contains "$output" 'has changed since the build that ran'
    done
}

@test "a run that had no lines still says why, and gains them from a debug file" {
    build owners
    mkdir debug
    objcopy --only-keep-debug made/owners debug/owners.debug
    strip made/owners
    heapprof run -o "$LOGS" -- made/owners
    rm made/owners
    assert_contains "$(report_query '.warnings | select(length == 1)[]')" 'owners is stripped'
    assert_equal "$(line_figure $OWNERS IN_POOL bytes --debug-dir debug)" 222
}
