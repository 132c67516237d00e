// The verdict and the findings, each with a link to its evidence.
import { evidenceState } from "../model/state.js";
import { formatBytes } from "../model/units.js";
import { fill, html } from "./dom.js";

/**
 * @import { Finding } from "../model/data.js"
 * @import { State } from "../model/state.js"
 * @import { App, Child } from "./dom.js"
 */

/**
 * @param {App} app
 * @param {string} className
 * @param {Partial<State>} change
 * @param {Child[]} children
 */
function link(app, className, change, ...children) {
    const follow = (/** @type {Event} */ event) => {
        event.preventDefault();
        app.update(change);
    };
    return html("a", { class: className, href: app.address(change), click: follow }, ...children);
}

/**
 * @param {App} app
 * @param {number} index
 */
function lineLink(app, index) {
    const line = app.profile.lines[index];
    if (!line) return null;
    const text = line.text || (line.place === line.location.name ? "" : line.location.name);
    return link(app, "culprit", { line: index }, html("b", "", line.place), " ", html("code", "", text));
}

/**
 * @param {App} app
 * @param {Finding} finding
 */
function explanation(app, finding) {
    const others = finding.process_count > 1 ? `, and in ${finding.process_count - 1} more` : "";
    return [
        app.profile.processes.length > 1 && html("p", "faint", `In process ${finding.pid}${others}`),
        lineLink(app, finding.lineIndex),
        finding.evidence && html("p", "", finding.evidence),
        finding.advice && html("p", "advice", html("b", "", "Try: "), finding.advice),
        finding.will_not_help && html("p", "faint", html("b", "", "Will not help: "), finding.will_not_help),
    ];
}

/**
 * @param {App} app
 * @param {Finding} finding
 */
function evidenceLink(app, finding) {
    return link(app, "evidence", evidenceState(app.profile, finding), "Show the evidence");
}

/**
 * @param {App} app
 * @param {Finding} finding
 */
function lesserFinding(app, finding) {
    const place = app.profile.lines[finding.lineIndex]?.place ?? "";
    const title = html(
        "summary",
        "",
        "Also ",
        html("b", "", finding.kind),
        `, ${formatBytes(finding.bytes)} `,
        html("code", "", place),
    );
    const isNews = finding.summary !== app.profile.diagnosis.summary;
    const summary = isNews && html("p", "", finding.summary);
    return html("details", "", title, summary, ...explanation(app, finding), evidenceLink(app, finding));
}

/**
 * For a run with nothing wrong, what is left to ask is who allocates.
 * @param {App} app
 */
function leaders(app) {
    const { lines } = app.selection;
    return /** @type {const} */ ([
        ["calls", "Most calls"],
        ["peak", "Most held at the peak"],
    ]).flatMap(([metric, label]) => {
        const best = lines.reduce(
            (found, figures, i) => (figures[metric] > lines[found][metric] ? i : found),
            0,
        );
        return lines[best]?.[metric] > 0 ? [html("p", "faint", label), lineLink(app, best)] : [];
    });
}

/** @param {App} app */
function peakAccount(app) {
    const { peak, peakLineIndex } = app.profile.diagnosis;
    if (!peak) return null;
    const parts = Object.entries(peak.parts)
        .filter(([, bytes]) => bytes > peak.rss_bytes / 20)
        .map(([name, bytes]) => `${formatBytes(bytes)} ${name.replace("_bytes", "")}`);
    const line = lineLink(app, peakLineIndex);
    return html(
        "details",
        "",
        html("summary", "", `At the peak of RSS, ${formatBytes(peak.rss_bytes)}`),
        html(
            "p",
            "",
            `${parts.join(", ")}${peak.estimated ? " (estimated)" : ""}.${line ? " Most was held by:" : ""}`,
        ),
        line,
    );
}

/**
 * `app` must be in its first state.
 * @param {App} app
 */
export function createFindings(app) {
    const { verdict, summary, states, copies, failedCalls, findings } = app.profile.diagnosis;
    const [first, ...others] = findings;
    const element = html("section", {
        class: "card findings",
        "aria-label": "Diagnosis",
        "data-verdict": verdict,
    });
    fill(
        element,
        html("div", "verdict", html("h2", "", verdict), first && evidenceLink(app, first)),
        html("p", "lede", summary),
        states && html("p", "faint", states),
        copies && html("p", "faint", copies),
        ...(first ? explanation(app, first) : leaders(app)),
        failedCalls && html("p", "failed", failedCalls),
        ...others.map((finding) => lesserFinding(app, finding)),
        peakAccount(app),
    );
    return element;
}
