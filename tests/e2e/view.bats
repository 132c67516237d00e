#!/usr/bin/env bats
# The view command around the page; tests/web/ tests the page itself.

load harness

setup_file() {
    LOGS=$BATS_FILE_TMPDIR/logs record "$(compile view/story.c)"
}

setup() {
    STORY=$BATS_FILE_TMPDIR/logs
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\necho "$1" >"$0.tmp" && mv "$0.tmp" "$0.argument"\n' >bin/xdg-open
    chmod +x bin/xdg-open
    PATH=$PWD/bin:$PATH
    unset DISPLAY WAYLAND_DISPLAY
}

@test "with a desktop and no -o, the page is opened" {
    WAYLAND_DISPLAY=mock heapprof view "$STORY"
    await test -e bin/xdg-open.argument
    assert_equal "$(<bin/xdg-open.argument)" "$(pwd -P)/heapprof.html"
    assert_equal "$(head -1 heapprof.html)" '<!DOCTYPE html>'
}

@test "only then is a browser wanted, and a missing one is no failure" {
    PATH=$BUILD_DIR WAYLAND_DISPLAY=mock "$BUILD_DIR/heapprof" view "$STORY" 2>wanted
    assert_contains "$(<wanted)" "open $(pwd -P)/heapprof.html in a browser yourself"
    PATH=$BUILD_DIR WAYLAND_DISPLAY=mock "$BUILD_DIR/heapprof" view -o page.html "$STORY" 2>unwanted
    PATH=$BUILD_DIR "$BUILD_DIR/heapprof" view "$STORY" 2>>unwanted
    run ! grep browser unwanted
}

@test "the page says that it holds source, and --no-source leaves it out" {
    run -0 heapprof view -o with.html "$STORY"
    assert_contains "$output" 'holds source text'
    grep -qF 'kept to the end' with.html
    heapprof view --no-source -o - "$STORY" >without.html
    grep -qF 'copy_name' without.html
    run ! grep -E 'kept to the end|malloc\(10000|from main' without.html
}

@test "a bad log leaves an existing page alone" {
    echo 'old page' >page.html
    echo 'plain text' >notes.txt
    run -1 heapprof view -o page.html notes.txt
    assert_contains "$output" 'notes.txt: not a heapprof log'
    assert_equal "$(<page.html)" 'old page'
}
