#!/usr/bin/env bats
# `heapprof record -- cargo ...` profiles the project's binaries, with their lines, and nothing else.

load harness

MAIN=cargo_project/src/main.rs

setup_file() {
    cp -r "$PROGRAMS/cargo_project" "$BATS_FILE_TMPDIR/my project"
    chmod -R u+w "$BATS_FILE_TMPDIR/my project"
}

setup() {
    unset CARGO_TARGET_DIR
    export CARGO_NET_OFFLINE=true
    host=$(rustc -vV | sed -n 's/^host: //p')
    cd "$BATS_FILE_TMPDIR/my project" || return
    rm -rf .cargo
}

# configure TEXT: sets the project's configuration, beside a runner that says what it was given.
configure() {
    mkdir .cargo
    echo "$1" >.cargo/config.toml
    cat >runner <<'END'
#!/bin/sh
echo "runner was given <$1>"
shift
exec "$@"
END
    chmod +x runner
}

assert_main_was_profiled() {
    assert_equal "$(line_figure $MAIN "IN MAIN" calls)" 1000
}

@test "cargo run --release gives lines though the manifest strips them, and logs neither cargo nor rustc" {
    run -0 heapprof record -o "$LOGS" -- cargo run --release -- --target "two words"
    assert_contains "$output" '["--target", "two words"]'
    assert_equal "$(count_logs)" 1
    assert_main_was_profiled
}

@test "under cargo the binary is read from outside, and cargo counts in no total" {
    configure "target.$host.runner = ['$(compile watch/quiet.c)', '20', '@$BATS_TEST_TMPDIR/mark']"
    heapprof record -q -o "$LOGS" -- cargo run -q --release 3>&- &
    has_total() {
        [[ $(report_query '.totals.peak_run_bytes > 20 * 1048576' 2>&1) == true ]]
    }
    await test -e "$BATS_TEST_TMPDIR/mark"
    await has_total
    rm "$BATS_TEST_TMPDIR/mark"
    wait $!
    assert_equal "$(report_query '[.totals.peak_run_bytes < 24 * 1048576, .unfollowed_children]')" '[true,[]]'
}

@test "cargo test profiles the tests" {
    heapprof record -o "$LOGS" -- cargo -q test
    assert_equal "$(count_logs)" 1
    assert_equal "$(line_figure $MAIN "IN A TEST" calls)" 300
}

@test "cargo bench profiles the benchmarks" {
    heapprof record -o "$LOGS" -- cargo bench --bench speed
    assert_equal "$(line_figure cargo_project/benches/speed.rs "IN A BENCHMARK" calls)" 70
}

@test "--target and an alias are understood" {
    configure "alias.fast = 'run --release --target $host'"
    heapprof record -o "$LOGS" -- cargo fast
    assert_equal "$(count_logs)" 1
    assert_main_was_profiled
}

@test "a toolchain can be named" {
    toolchain=$(rustup show active-toolchain) || skip "needs rustup"
    heapprof record -o "$LOGS" -- cargo "+${toolchain%% *}" run -r
    assert_main_was_profiled
}

@test "a runner from the environment still runs" {
    configure ""
    variable=CARGO_TARGET_${host//[-.]/_}_RUNNER
    run -0 env "${variable^^}=./runner word" heapprof record -o "$LOGS" -- cargo run -r
    assert_contains "$output" "runner was given <word>"
    assert_main_was_profiled
}

@test "a runner from the configuration still runs, from any folder" {
    configure "target.$host.runner = ['./runner', 'two \"words\"']"
    cd src
    run -0 heapprof record -o "$LOGS" -- cargo run -r
    assert_contains "$output" 'runner was given <two "words">'
    assert_main_was_profiled
}

@test "of the runners chosen by cfg(), the one that applies still runs" {
    configure "[target.'cfg(all(unix, not(target_os = \"macos\")))']
        runner = './runner right'
        [target.'cfg(any(windows, target_os = \"macos\"))']
        runner = './runner wrong'"
    run -0 heapprof record -o "$LOGS" -- cargo run -r
    assert_contains "$output" "runner was given <right>"
}

@test "a profile that already has lines is not rebuilt" {
    cp -r "$PROGRAMS/cargo_project" "$BATS_TEST_TMPDIR/project"
    cd "$BATS_TEST_TMPDIR/project"
    chmod -R u+w .
    rm build.rs
    sed -i 's/strip = true/debug = true/' Cargo.toml
    cargo build --release
    run -0 heapprof record -o "$LOGS" -- cargo run --release
    [[ $output != *Compiling* ]]
}

@test "a failed build keeps cargo's status and says that nothing ran" {
    run -101 heapprof run -o "$LOGS" -- cargo run --bin absent
    assert_contains "$output" "nothing was recorded"
}

@test "each doctest keeps a process of its own" {
    cargo new -q --lib --vcs none "$BATS_TEST_TMPDIR/apart"
    cd "$BATS_TEST_TMPDIR/apart"
    cat >src/lib.rs <<'END'
/// ```
/// assert!(!apart::was_called());
/// ```
/// ```
/// assert!(!apart::was_called());
/// ```
pub fn was_called() -> bool {
    static CALLED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    CALLED.swap(true, std::sync::atomic::Ordering::SeqCst)
}
END
    run -0 heapprof record -q -o "$LOGS" -- cargo test -q
    assert_contains "$output" '2 passed'
}

@test "Cargo and rustc are left out when the program starts them, and so are doctests" {
    cargo new -q --lib --vcs none --edition 2021 "$BATS_TEST_TMPDIR/nested"
    cd "$BATS_TEST_TMPDIR/nested"
    cat >src/lib.rs <<'END'
/// ```
/// std::fs::write("doctest-ran", "").unwrap();
/// ```
pub fn documented() {}

#[test]
fn starts_tools() {
    for command in ["$CARGO metadata --format-version 1", "echo 'fn main() {}' | rustc -o built -", "ls"] {
        assert!(std::process::Command::new("sh").args(["-c", command]).output().unwrap().status.success());
    }
}
END
    heapprof record -q -o "$LOGS" -- cargo test -q
    [[ -e doctest-ran && -e built ]]
    assert_equal "$(report_query '[.processes[].name | sub("-.*"; "")] | unique')" '["ls","nested","sh"]'
    assert_equal "$(report_query '[.diagnosis.verdict, .unfollowed_children]')" '["healthy",[]]'
}
