#!/usr/bin/env bats
# The Rust crate as a new project uses it, `cargo heapprof`, and `--by test`.

load harness

MAIN=crate_user/src/main.rs

# A repository holds the crate where ours does. The project has the newest edition that Cargo knows.
setup_file() {
    export CARGO_HOME=$BATS_FILE_TMPDIR/cargo-home REPOSITORY=$BATS_FILE_TMPDIR/repository
    unset CARGO_TARGET_DIR CARGO_NET_OFFLINE
    mkdir -p "$REPOSITORY/preload/api"
    cp -r --no-preserve=mode "$SOURCE_DIR"/preload/api/{Cargo.toml,src,tests} "$REPOSITORY/preload/api"
    git -C "$REPOSITORY" init -q
    git -C "$REPOSITORY" add .
    git -C "$REPOSITORY" -c user.name=test -c user.email=test@localhost commit -qm 'Add the crate'
    cd "$BATS_FILE_TMPDIR" || return
    cargo new -q --vcs none crate_user
    cp --no-preserve=mode "$PROGRAMS/$MAIN" "$MAIN"
    echo "heapprof = { git = 'file://$REPOSITORY' }" >>crate_user/Cargo.toml
}

setup() {
    cd "$BATS_FILE_TMPDIR/crate_user" || return
    export HEAPPROF_DIR=$LOGS
}

# taken_by GROUP FIELDS: for each row, its name and fields of what the function `take` allocated.
taken_by() {
    report_query "[.groups[] | [.name, $2]] | sort" --by "$1" --filter "main.rs:$(line_of $MAIN TAKE)"
}

assert_tests_are_told_apart() {
    assert_equal "$(taken_by test .calls | sed 's/crate_user::tests::parses_//g')" \
        '[["a_header_with_few_fields",20],["a_header_with_many_fields",300],["beyond_the_depth_of_a_stack",2],["in_threads_of_its_own",4000]]'
}

@test "the crate's own tests and examples pass" {
    cd "$REPOSITORY/preload/api"
    run -0 cargo test --offline
    assert_contains "$output" 'the_peak_is_the_most_held_at_once ... ok'
}

@test "tags follow futures from thread to thread, pauses nest, and a wrapped allocator's blocks get their lines" {
    run -0 cargo heapprof run --release
    assert_contains "$output" $'\ntrue\n'
    assert_contains "$output" "main.rs:$(line_of $MAIN TAKE)"
    assert_equal "$(taken_by tag '.calls, .bytes')" '[[null,4,4],["a",2,200],["guarded",1,40],["inner",2,6],["tenant 7",2,4000]]'
    assert_equal "$(line_figure $MAIN GROW bytes --from closing)" 100
    assert_equal "$(report_query '[.lines[] | select(.code == "own") | .file | sub(".*/"; "")] | unique')" '["main.rs"]'
    assert_equal "$(target/release/crate_user)" false
}

@test "--by test gives whole names, and a test's threads count for it" {
    run -0 cargo heapprof --by test --top 0 test
    assert_contains "$output" 'crate_user::tests::parses_a_header_with_many_fields'
    assert_contains "$output" '(no test)'
    assert_equal "$(report_query '[.lines[] | select(.code == "own" and .line == 1 and .calls > 0)]')" '[]'
    assert_tests_are_told_apart
}

@test "a thread counts for its test also on a stack that the program gave it" {
    record "$(compile own_stack.rs -Cdebuginfo=2)"
    assert_equal "$(report_query '[.groups[] | [.name, .bytes]]' --by test --filter "own_stack.rs:$(line_of own_stack.rs WORK)")" \
        '[["own_stack::lends_a_stack",700]]'
}

@test "--by test knows optimised tests that each run in a process of their own, as under nextest" {
    binary=$(CARGO_PROFILE_RELEASE_DEBUG=1 CARGO_PROFILE_RELEASE_STRIP=none cargo test -q --release --no-run \
        --message-format json | jq -r '.executable // empty')
    # shellcheck disable=SC2016 # the inner shell expands them
    record sh -c '"$0" --list | sed -n "s/: test$//p" | xargs -n 1 "$0" --nocapture --exact' "$binary"
    assert_tests_are_told_apart
}

@test "cargo heapprof passes on Cargo's own options and its status, and has help" {
    run -101 cargo heapprof --offline -q test -- --ignored
    assert_equal "$(count_logs)" 1
    run -0 cargo heapprof -q --by test test
    [[ $output == *'(no test)'* && $output != *'heapprof: wrote'* ]]
    run -0 cargo heapprof
    assert_contains "$output" 'Usage: cargo heapprof [OPTION...]'
    [[ $output == *--sample* && $output != *--pid* ]]
}
