#!/usr/bin/env bats
# Every scenario's diagnosis. SCENARIO_SIZE and SCENARIO_LENGTH scale them.

load harness
load scenarios

check() {
    check_all_scenarios "$1" "${SCENARIO_SIZE:-1}" "${SCENARIO_LENGTH:-1}"
}

@test "shapes of growth" {
    check growth.c
}

@test "kinds of waste" {
    check waste.c
}

@test "C++ containers" {
    check containers.cpp
}

@test "Rust collections" {
    check collections.rs
}
