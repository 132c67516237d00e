#!/usr/bin/env bats
# Memory outside the heap, and in live blocks: each piece of advice makes what it costs fall.

load harness
load advice

export SHAPES=held_memory.c

@test "mappings that pile up" {
    diagnose glibc non-heap/mappings MAP mappings
    assert_each_saves unmap reuse MADV_DONTNEED
}

@test "a runtime is known by the name of what maps its heap" {
    for runtime in php8.2:USE_ZEND_ALLOC ruby:ObjectSpace; do
        cp "$(compile $SHAPES)" "$BATS_TEST_TMPDIR/${runtime%:*}"
        rm -rf "$LOGS"
        record "$BATS_TEST_TMPDIR/${runtime%:*}" mappings serve
        assert_equal "$(report_query '.diagnosis | [.verdict, .findings[0].mechanism]')" '["leak","runtime-heap"]'
        assert_contains "$(report_query '.diagnosis.findings[0].advice')" "${runtime#*:}"
    done
}

@test "shared memory that piles up" {
    diagnose glibc non-heap/shared-memory MAP segments
    assert_each_saves unmap MADV_REMOVE
}

@test "a mapped file that is read through" {
    diagnose glibc non-heap/file-mappings MAP file-mapping
    assert_each_saves munmap MADV_DONTNEED
}

@test "lazily freed mappings" {
    diagnose glibc non-heap/lazily-freed MAP lazily-freed
    assert_saves MADV_DONTNEED
}

@test "locked mappings and stacks" {
    ((EUID == 0)) || skip "needs root"
    diagnose glibc non-heap/locked MAP locked
    assert_each_saves less MLOCK_ONFAULT MCL_ONFAULT
    assert_no_help munlock munlock
    diagnose glibc non-heap/locked THREAD locked-stacks
    assert_each_saves smaller MCL_ONFAULT
}

@test "the stacks of idle threads" {
    diagnose glibc non-heap/thread-stacks THREAD stacks
    assert_each_saves join pool 'large locals'
}

@test "static data" {
    diagnose glibc non-heap/static-data - static-data
    assert_each_saves less MADV_DONTNEED
}

@test "a memory file" {
    diagnose glibc non-heap/memory-files - memory-file
    assert_saves truncate
}

@test "padding" {
    diagnose glibc bloat/padding PADDED padding
    assert_each_saves_everywhere 'one block'
}

@test "huge pages under sparse buffers" {
    needs_huge_pages
    diagnose glibc bloat/huge-pages BUFFER sparse-buffers
    [[ $(finding evidence) != *inferred* ]]
    assert_each_saves_everywhere smaller PR_SET_THP_DISABLE
}

@test "a plain preload infers huge pages, and says so" {
    needs_huge_pages
    record "$(compile $SHAPES)" sparse-buffers serve
    assert_equal "$(report_query '.diagnosis.findings[0] | [.mechanism, .line, (.evidence | test("inferred"))]')" \
        "[\"huge-pages\",$(marked BUFFER),true]"
    rm -r "$LOGS"
    record "$(compile $SHAPES)" sparse-buffers serve PR_SET_THP_DISABLE
    assert_equal "$(report_query .diagnosis.verdict)" healthy
}

@test "pages that are copied after a fork" {
    diagnose glibc bloat/copy-on-write RECORD snapshot
    assert_each_saves_everywhere less apart
}

@test "a leak, a full cache and a peak" {
    diagnose glibc leak/accumulation ENTRY leak
    assert_each_saves_everywhere bound
    diagnose glibc plateau/turnover ENTRY cache
    assert_each_saves_everywhere capacity
    diagnose glibc spike/single PIECE spike
    assert_each_saves_everywhere pieces
}
