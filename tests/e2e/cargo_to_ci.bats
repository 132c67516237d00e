#!/usr/bin/env bats
# Runs the commands of docs/cargo-to-ci.md, and looks for the output that the page shows.

load harness

PAGE=$SOURCE_DIR/docs/cargo-to-ci.md

# blocks LANGUAGE: prints the page's code blocks of that language.
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$PAGE"
}

run_ci_job() {
    bash -ec "$(blocks yaml | sed -n 's/^ *- run: //p')"
}

@test "the page's commands find the line, show the fix, pass in another checkout and catch the line's return" {
    unset CARGO_TARGET_DIR MAKEFLAGS
    export CARGO_NET_OFFLINE=true COLUMNS=120 GITHUB_STEP_SUMMARY=$BATS_TEST_TMPDIR/summary.md
    cd "$BATS_TEST_TMPDIR"
    run -0 bash -ec "$(blocks sh)"
    local seen=$output

    mkdir checkout
    cp -r visits/{Cargo.toml,src,heap.json} checkout
    cd checkout
    run -0 run_ci_job
    assert_contains "$(cat "$GITHUB_STEP_SUMMARY")" "No line changed."
    sed -i 's/let page = line;/let page = line.to_string();/' src/main.rs
    run -3 run_ci_job
    seen=$(tr -s ' ' <<<"$seen $output")

    local parts=0
    while read -r part; do
        assert_contains "$seen" "$part"
        parts=$((parts + 1))
    done < <(blocks text | tr -s ' ' | sed 's/\.\.\./\n/g')
    ((parts > 5))
}
