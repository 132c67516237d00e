#!/usr/bin/env bats
# Allocators that are linked into the program. `make check-linked` runs all the awkward programs with them.

load harness
load rjem
load exactness
load attach

STORE=linked/store.rs

setup_file() {
    make_rjem
}

setup() {
    needs_x86_64
    cd "$BATS_TEST_TMPDIR" || return
}

store() {
    compile $STORE -L "$BATS_FILE_TMPDIR" -lstatic=rjem "$@"
}

assert_counted() {
    assert_equal "$(line_figure $STORE BOXED bytes)" "$((300 * $1))"
    assert_equal "$(line_figure $STORE BOXED live_at_exit_bytes)" 0
    assert_equal "$(line_figure $STORE 'BY GLIBC' calls)" "$1"
    assert_equal "$(line_figure $STORE GROWN max_live_bytes)" 8192
    assert_equal "$(report_query '[.complete, .allocator]')" '[true,"jemalloc"]'
}

# assert_unseen TEXT: the report cannot judge, says why, and passes no budget.
assert_unseen() {
    assert_equal "$(report_query '[.complete, .diagnosis.verdict]')" '[false,"unknown"]'
    assert_contains "$(report_query '.warnings[0]')" "$1"
    run -3 heapprof check --max-peak 1G "$LOGS"
}

@test "jemalloc as malloc and operator new" {
    for source in allocators/operators.cpp targets/{exceptions.cpp,fork_while_allocating.c}; do
        LINKED=jemalloc assert_unharmed_and_exact "$source"
    done
}

@test "tcmalloc as malloc and operator new" {
    for source in allocators/operators.cpp targets/entry_points.c; do
        LINKED=tcmalloc assert_unharmed_and_exact "$source" -fno-pie -no-pie
    done
}

@test "a sampled run of a linked-in malloc gives each call one chance, and sees each sample's free" {
    for archive in jemalloc_pic tcmalloc_minimal; do
        rm -rf "$LOGS"
        HEAPPROF_SAMPLE=1k record "$(compile known_mix.c "-l:lib$archive.a" -lstdc++ -lm)"
        calls=$(line_figure known_mix.c TINY calls)
        ((calls > 372000 && calls < 428000))
        assert_equal "$(line_figure known_mix.c TINY live_at_exit_bytes)" 0
        assert_equal "$(report_query '[.complete, (.allocator | split(" ")[0])]')" "[true,\"${archive%_*}\"]"
    done
}

@test "a jemalloc with a prefix is counted beside glibc, and once if a wrapper reports it too" {
    for program in "$(store)" "$(store --cfg wrapped)"; do
        rm -rf "$LOGS"
        record "$program"
        assert_counted 100000
        rm -rf "$LOGS"
        HEAPPROF_SAMPLE=8K record "$program"
        calls=$(line_figure $STORE BOXED calls)
        ((calls > 85000 && calls < 115000))
    done
}

@test "its pages are the heap's, and the advice has its own variable" {
    record "$(store)" drain
    assert_equal "$(report_query '.diagnosis | [.verdict, .moment.parts.mappings_bytes < 1e6]')" '["retention",true]'
    assert_contains "$(report_query '.diagnosis.findings[0].advice')" 'set _RJEM_MALLOC_CONF=dirty_decay_ms:0'
}

@test "a stripped program is left alone, unless it has a debug file" {
    objcopy --only-keep-debug "$(store)" store.debug
    objcopy --strip-all "$(store)" stripped
    record ./stripped
    assert_unseen 'stripped has jemalloc linked into it, and calls to that allocator are not recorded: the file is stripped'
    rm -r "$LOGS"
    objcopy --strip-all --add-gnu-debuglink=store.debug "$(store)" store
    record ./store
    assert_counted 100000
}

@test "one entry point that is not as its symbol says keeps all from being patched" {
    objcopy --add-symbol _rjem_malloc=.rodata:0,function,global "$(store)" odd
    record ./odd
    assert_unseen 'the code of _rjem_malloc cannot be moved safely'
    assert_no_row $STORE BOXED
}

@test "a program that may not change its code runs untouched" {
    run -0 "$(compile linked/no_new_code.c)" env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" "$(store)"
    assert_unseen 'may not change its code'
}

@test "an allocator inside a plugin is recorded from its constructor on, each time it is loaded" {
    export GLIBC_TUNABLES=glibc.rtld.optional_static_tls=16384
    assert_unharmed_and_exact linked/library.c
    assert_equal "$(report_query .allocator)" jemalloc
}

@test "an attach patches a running program, and a detach gives its code back" {
    require_ptrace
    start_target "$(store)" serve
    tell $'\n'
    first_byte=$ANSWER
    for _ in 1 2; do
        attach
        tell $'\n'
        assert_equal "$ANSWER" $((0xe9))
        detach
        assert_counted 1000
        tell $'\n'
        assert_equal "$ANSWER" "$first_byte"
    done
}

@test "attaches do no harm to threads that are busy in a linked-in malloc" {
    require_ptrace
    for name in jemalloc tcmalloc; do
        read -ra flags <<<"$(LINKED=$name linked_flags busy.c)"
        start_target "$(compile attach/busy.c "${flags[@]}")" 3
        cycle 3
        assert_contains "$(report_query .allocator)" $name
        kill "$TARGET"
        end_target sound
    done
}

@test "an attach leaves the allocator alone rather than cut a write short" {
    require_ptrace
    mkfifo pipe
    exec {pipe}<>pipe
    start_target "$(store)" write
    await grep -q '^1 ' /proc/"$TARGET"/task/*/syscall
    heapprof record -q -o "$LOGS" --pid "$TARGET" --duration 0.01
    assert_unseen 'could not all be held still'
    head -c 1000000 <&"$pipe" >/dev/null
    end_target 1000000
}

@test "a global allocator that is unknown passes no budget, and one that only counts is no such" {
    record "$(compile linked/own_global.rs)"
    assert_unseen 'has a global allocator of its own'
    rm -r "$LOGS"
    record "$(compile linked/own_global.rs --cfg counting)"
    assert_equal "$(report_query '[.complete, .totals.peak_bytes > 8e6]')" '[true,true]'
}

@test "an allocator whose fast path was inlined into the program is not taken for recorded" {
    record "$(compile linked/inlined.c)"
    assert_equal "$(report_query '[.complete, .allocator, .totals.calls]')" '[true,"mimalloc",1000]'
    rm -r "$LOGS"
    record "$(compile linked/inlined.c -DINLINED)"
    assert_unseen 'were inlined into their callers'
}

@test "a scan finds the same holders and lost blocks as under glibc" {
    require_ptrace
    local query='[[.lines[] | select(.code == "own" and .lost_bytes > 0) | [.line, .lost_bytes]], .holders[0].name]'
    heapprof record -q -o "$LOGS" -- "$(compile holders/containers.cpp)"
    expected=$(report_query "$query")
    assert_contains "$expected" '[[['
    for name in jemalloc tcmalloc; do
        read -ra flags <<<"$(LINKED=$name linked_flags containers.cpp)"
        rm -r "$LOGS"
        heapprof record -q -o "$LOGS" -- "$(compile holders/containers.cpp "${flags[@]}")"
        assert_equal "$(report_query "$query")" "$expected"
    done
}

@test "calls before any library has started are missed, with a note" {
    needs_mapped_log
    LINKED=jemalloc assert_unharmed_and_exact targets/before_and_after_main.c
    assert_contains "$(report_query .warnings)" .preinit_array
}
