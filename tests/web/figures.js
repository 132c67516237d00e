// A JSON report's figures, under the names that the page gives them.

export function figuresOf(row) {
    const { calls, bytes, peak_bytes: peak, live_at_exit_bytes: live, short_lived_calls: short } = row;
    return { calls, bytes, peak, live, short };
}

/** From [place, figures] pairs; a line with nothing to show is left out. */
export function byPlace(pairs) {
    return Object.fromEntries(pairs.filter(([, figures]) => Object.values(figures).some(Boolean)));
}

export function reportedLines({ lines }) {
    const place = (row) => (row.line ? `${row.file.split("/").pop()}:${row.line}` : row.short_function);
    return byPlace(lines.map((row) => [place(row), figuresOf(row)]));
}
