#!/usr/bin/env bats
# What an attach tells of a heap that was there before it.

load harness
load attach
load rjem

setup() {
    require_ptrace
}

# look_at ARGUMENT...: starts attach/bloated.c, built with the flags in WITH, and attaches for a moment.
look_at() {
    teardown
    # shellcheck disable=SC2086
    start_target "$(compile attach/bloated.c ${WITH:-})" "$@"
    rm -rf "$LOGS"
    heapprof record -q -o "$LOGS" --pid "$TARGET" --duration 0.05
}

# first_finding BYTES [SHARE]: its kind, and whether its bytes are within 5% of these, or that share.
first_finding() {
    report_query ".diagnosis.findings[0] | [.kind, (.bytes / $1 - 1 | fabs) < ${2:-0.05}]"
}

@test "gaps between older blocks are fragmentation, with the size that pins them, in any arena" {
    for place in '' thread; do
        look_at gaps ${place:+"$place"}
        assert_equal "$(first_finding $((80000 * 912)))" '["fragmentation",true]'
        assert_contains "$(report_query '.diagnosis.findings[0].evidence')" 'Blocks of 25 to 40 B'
        assert_equal "$(report_query '.diagnosis.moment.parts | [.pinned_bytes > 70e6, .older_bytes < 5e6]')" '[true,true]'
        tell t
        ((ANSWER < 4000000))
    done
}

@test "older empty pages are retention, as much as malloc_trim gives back, though fast bins cut them up" {
    for place in '' thread; do
        look_at fast ${place:+"$place"}
        assert_equal "$(first_finding $((80000 * 960)))" '["retention",true]'
        tell t
        assert_equal "$(first_finding "$ANSWER")" '["retention",true]'
    done
    assert_contains "$(heapprof report "$LOGS")" 'Try: call malloc_trim(0)'
}

@test "an older heap that is in use, or is filled again, is no waste" {
    look_at live
    assert_equal "$(report_query '[.diagnosis.verdict, .diagnosis.findings]')" '["unknown",[]]'
    look_at gaps
    attach
    tell f
    detach
    assert_equal "$(report_query '[.diagnosis.findings[] | select(.mechanism == "older-heap")]')" '[]'
}

@test "other allocators tell of their gaps and the size that pins them, shared or linked in" {
    make_rjem
    local renamed="-Dmalloc=_rjem_malloc -Dfree=_rjem_free $BATS_FILE_TMPDIR/librjem.a -lm"
    for WITH in -ljemalloc -lmimalloc -ltcmalloc_minimal '-l:libjemalloc_pic.a -lm' "$renamed" \
        '-l:libtcmalloc_minimal.a -lstdc++ -lm'; do
        look_at thin
        assert_equal "$WITH $(first_finding $((60000 * 1024)) 0.1)" "$WITH [\"fragmentation\",true]"
        assert_contains "$(report_query '.diagnosis.findings[0].evidence')" 'Blocks of 897 to 1024 B pin'
    done
}

@test "other allocators' empty pages are retention, with their own advice, and stay where they are" {
    local advice
    for WITH in -ljemalloc -ltcmalloc_minimal; do
        MALLOC_CONF=dirty_decay_ms:-1 TCMALLOC_RELEASE_RATE=0 look_at gaps
        assert_equal "$WITH $(first_finding $((80000 * 1024)) 0.1)" "$WITH [\"retention\",true]"
        advice+=$(report_query '.diagnosis.findings[0].advice')
        (($(awk '/^VmRSS/ { print $2 }' "/proc/$TARGET/status") > 80000))
    done
    assert_contains "$advice" 'dirty_decay_ms:0'
    assert_contains "$advice" 'MallocExtension_ReleaseFreeMemory'
}

@test "what statistics do not show to be free stays unknown" {
    WITH=-ljemalloc look_at live
    assert_equal "$(report_query '[.diagnosis.verdict, .diagnosis.findings]')" '["unknown",[]]'
    assert_contains "$(report_query .diagnosis.summary)" 'jemalloc has 82 MiB in use'
    # mimalloc tells a thread only of its own heap.
    WITH=-lmimalloc look_at live thread
    assert_equal "$(report_query '[.diagnosis.verdict, .diagnosis.findings]')" '["unknown",[]]'
}
