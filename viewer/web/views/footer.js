// The bar at the bottom, with what the page holds and lacks.
import { formatBytes } from "../model/units.js";
import { dialog } from "./dialog.js";
import { html } from "./dom.js";

/** @import { Profile } from "../model/data.js" */

/** @param {Profile} profile */
function mergedThings(profile) {
    const hasMergedStacks = [profile.callees, profile.callers].some(({ tracks }) =>
        tracks.some(([, , isWhole]) => !isWhole),
    );
    return [
        hasMergedStacks && "stacks",
        profile.mergedLines && "lines",
        profile.threads.some(({ name }) => name === null) && "threads",
        profile.mergedProcesses && "processes",
    ].filter(Boolean);
}

/** @param {Profile} profile */
export function createFooter(profile) {
    const { sampleIntervalBytes, baseline } = profile;
    const warnings = [...profile.warnings, ...(baseline?.notes ?? [])];
    const merged = mergedThings(profile);
    const sentences = [
        sampleIntervalBytes &&
            `Sampled about every ${formatBytes(sampleIntervalBytes)}: heap figures are estimates, and each ± holds the truth 19 times in 20.`,
        merged.length && `Small ${merged.join(", ")} were merged to fit the page; the totals count them all.`,
        profile.source.size || baseline?.changes.some(({ oldText }) => oldText)
            ? "This page holds source text; heapprof view --no-source leaves it out."
            : "This page holds no source text.",
    ];
    const notes = dialog("Notes", html("ul", "", ...warnings.map((warning) => html("li", "", warning))));
    const label = warnings.length > 1 ? `${warnings.length} notes: ${warnings[0]}` : `Note: ${warnings[0]}`;
    return html(
        "footer",
        "",
        html("span", "", sentences.filter(Boolean).join(" ")),
        warnings.length > 0 && html("button", { class: "notes", click: () => notes.showModal() }, label),
        notes,
    );
}
