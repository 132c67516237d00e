# Drives a command in a pseudo-terminal, through a tmux server that is private to the test.

terminal() {
    LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

# terminal_start [COLUMNS LINES]: starts an interactive shell, 80 by 24 by default.
terminal_start() {
    terminal new-session -d -x "${1:-80}" -y "${2:-24}" -c "$BATS_TEST_TMPDIR" \
        env -u NO_COLOR -u COLUMNS -u LINES PATH="$PATH" TERM=screen PS1='ready> ' HISTFILE= bash --norc --noprofile
    await_screen '^ready>'
}

terminal_stop() {
    [[ ! -S $BATS_TEST_TMPDIR/tmux ]] || terminal kill-server
}

# press KEY...: takes tmux's names for keys.
press() {
    terminal send-keys -- "$@"
}

type_line() {
    terminal send-keys -l -- "$1"
    press Enter
}

screen_text() {
    terminal capture-pane -p
}

# With the escape sequences of its colours.
styled_screen_text() {
    terminal capture-pane -p -e
}

screen_matches() {
    screen_text | LC_ALL=C.UTF-8 grep -qE -- "$1"
}

screen_lacks() {
    ! screen_matches "$1"
}

show_failure() {
    printf '%s\n' "$1" "$(screen_text)" >&2
    return 1
}

# await_screen REGEX...: waits until each has matched a line.
await_screen() {
    local pattern
    for pattern; do
        await screen_matches "$pattern" || show_failure "never saw: $pattern" || return
    done
}

await_gone() {
    await screen_lacks "$1" || show_failure "still there: $1"
}
