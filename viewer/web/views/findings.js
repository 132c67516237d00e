// The verdict and the findings of the run or of the chosen process, each with a link to its evidence.
import { hasLine, placeOf, shortenPlaces, sourceText } from "../model/data.js";
import { boxesOfHolding, isLost, shownHolders, stepPlace } from "../model/holders.js";
import {
    chosenProcess,
    processCount,
    processName,
    shownAccount,
    shownDiagnosis,
} from "../model/processes.js";
import { PART_MEANINGS } from "../model/rss.js";
import { evidenceState, processState } from "../model/state.js";
import { formatBytes, formatDuration, formatMoment } from "../model/units.js";
import { fill, html, link, placeLabel, remembered, withShare } from "./dom.js";

/**
 * @import { Account, Diagnosis, Finding } from "../model/types.js"
 * @import { App, View } from "./dom.js"
 */

const LEAST_PART_SHARE = 0.01;

/**
 * @param {App} app
 * @param {number} index
 * @param {string} [role] for a line that is not the one to change
 */
function lineLink(app, index, role) {
    const line = app.profile.lines[index];
    if (!line) return null;
    const text = line.text || (line.place === line.location.name ? "" : line.location.name);
    const parts = [role && html("span", "role", role), placeLabel(line.place), html("code", "", text)];
    return link(app, role ? "step related" : "step culprit", { line: index }, ...parts);
}

/**
 * The innermost caller has its source, if it is alone.
 * @param {App} app
 * @param {Finding} finding
 */
function callersRow({ profile }, { callerLocations }) {
    const callers = callerLocations.map((index) => profile.locations[index]);
    if (!callers.length) return null;
    const texts = callers.map(
        (caller) => sourceText(profile.source, caller) || (hasLine(caller) ? caller.name : ""),
    );
    return html(
        "p",
        { class: "step caller", title: texts.join("\n") },
        html("span", "role", "reached from"),
        ...shortenPlaces(callers.map((caller) => placeOf(caller))).flatMap((place, i) => [
            i > 0 && html("span", "arrow", "←"),
            placeLabel(place),
        ]),
        callers.length === 1 && html("code", "", texts[0]),
    );
}

/**
 * Leads to the holder in the graph of the finding's process.
 * @param {App} app
 * @param {Finding} finding
 */
function holderLink(app, { holding, process: own, lineIndex: line }) {
    if (!holding) return null;
    const { profile } = app;
    const { root, path } = holding;
    const process = processCount(profile) > 1 ? own : -1;
    const flame = shownHolders(profile, { process, thread: -1 });
    const step = (flame && boxesOfHolding(flame, holding)[0]?.id) ?? 0;
    const steps = root.kind === "cycle" ? [...path, path[0]] : path;
    const names = shortenPlaces(steps.map((one) => stepPlace(profile, one)));
    const places = steps
        .map(([field], i) => `${field && i < path.length ? ` .${field}` : ""} →\u00a0${names[i]}`)
        .join("");
    const words = isLost(root) ? places.replace(" →\u00a0", "") : root.words + places.replace(/^ \./, ".");
    const role = !isLost(root) ? "held by" : root.kind === "cycle" ? "lost in a cycle" : "lost";
    // A sampled log has a finding's holder, but no graph.
    const view = /** @type {"holders" | "lines"} */ (profile.diagnosis.holders ? "holders" : "lines");
    const change = { view, process, thread: -1, line, step, search: "" };
    return link(
        app,
        "step holding",
        change,
        html("span", "role", role),
        html("b", "", root.kind === "lost" && "nothing points to ", words),
    );
}

/**
 * @param {App} app
 * @param {Finding} finding
 */
function whose(app, { pid, process, process_count: count }) {
    const { profile, state } = app;
    if (processCount(profile) === 1 || chosenProcess(profile, state) >= 0) return null;
    const name =
        process < 0
            ? `process ${pid}`
            : link(app, "", processState(profile, process), processName(profile.processes[process]));
    return html(
        "p",
        "faint whose",
        "In ",
        name,
        count > 1 ? ` and ${count - 1} more, of ` : ", one of ",
        `${processCount(profile)} processes`,
    );
}

/**
 * @param {App} app
 * @param {Finding} finding
 */
function explanation(app, finding) {
    const { kind, lineIndex, relatedIndex } = finding;
    return [
        whose(app, finding),
        lineLink(app, lineIndex),
        holderLink(app, finding),
        callersRow(app, finding),
        relatedIndex !== lineIndex &&
            lineLink(app, relatedIndex, kind === "fragmentation" ? "gaps left by" : "see also"),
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
 * @param {string} saidAlready
 */
function lesserFinding(app, finding, saidAlready) {
    const place = app.profile.lines[finding.lineIndex]?.place ?? "";
    const size = `, ${formatBytes(finding.bytes)} `;
    const title = html("summary", "", "Also ", html("b", "", finding.kind), size, html("code", "", place));
    const summary = finding.summary !== saidAlready && html("p", "", finding.summary);
    return html("details", "", title, summary, ...explanation(app, finding), evidenceLink(app, finding));
}

/**
 * Where nothing is wrong, what is left to ask is who allocates.
 * @param {App} app
 */
function leaders(app) {
    const { profile, state } = app;
    const { lines } = app.wholeRunOf(chosenProcess(profile, state));
    const among = profile.filter || profile.focus ? ", of the lines that match" : "";
    return /** @type {const} */ ([
        ["calls", "Most calls"],
        ["peak", "Most held at the peak"],
    ]).flatMap(([metric, label]) => {
        const best = lines.reduce(
            (found, figures, i) => (figures[metric] > lines[found][metric] ? i : found),
            0,
        );
        return lines[best]?.[metric] > 0 ? [html("p", "faint", label + among), lineLink(app, best)] : [];
    });
}

/**
 * @param {App} app
 * @param {Account} account
 * @param {string} owner
 * @param {boolean} isOpen
 */
function peakAccount(app, { peak, peakLineIndex }, owner, isOpen) {
    const rows = Object.entries(peak.parts)
        .filter(([, bytes]) => bytes > peak.rss_bytes * LEAST_PART_SHARE)
        .sort(([, a], [, b]) => b - a)
        .map(([key, bytes]) => {
            const part = key.replace("_bytes", "");
            const figure = html("td", { class: `figure ${part}`, "data-value": bytes }, formatBytes(bytes));
            return html(
                "tr",
                { title: PART_MEANINGS[part] },
                html("td", "bin", part),
                withShare(figure, bytes, peak.rss_bytes),
            );
        });
    const when = `${formatBytes(peak.rss_bytes)} at ${formatDuration(peak.time_ns)}`;
    return html(
        "details",
        { class: "peak-account", open: isOpen ? "" : undefined },
        html(
            "summary",
            "",
            `The peak of RSS${owner}: ${when}${peak.estimated ? "; its parts are estimated" : ""}`,
        ),
        html("table", "histogram", ...rows),
        lineLink(app, peakLineIndex, "most held by"),
    );
}

/** @param {Event} event */
function showFurther({ target }) {
    const next = target instanceof Element && target.closest(".findings")?.querySelector("details");
    if (!next) return;
    next.open = true;
    next.querySelector("summary")?.focus();
    next.scrollIntoView({ block: "nearest" });
}

/**
 * On a page of a range the run's verdict comes first, since a stretch of a run that leaks can look healthy.
 * @param {App} app
 * @param {Diagnosis} diagnosis
 */
function opening(app, diagnosis) {
    const { profile, state } = app;
    const isOfRun = diagnosis === profile.diagnosis;
    const wholeRun = isOfRun ? profile.wholeRun : undefined;
    const { verdict, summary } = wholeRun ?? diagnosis;
    const [first] = diagnosis.findings;
    const process = !isOfRun && processName(profile.processes[chosenProcess(profile, state)]);
    const range = `from ${formatMoment(profile.startNs)} to ${formatMoment(profile.endNs)}`;
    const remark = wholeRun ? "over the whole run" : profile.hasRange && range;
    return {
        verdict,
        elements: [
            process &&
                html(
                    "p",
                    "faint whose",
                    `Only ${process}. `,
                    link(app, "", processState(profile, -1), "All processes"),
                ),
            html(
                "div",
                "verdict",
                html("h2", "", verdict),
                html("span", "faint spacer", remark),
                diagnosis.findings.length > 1 &&
                    html(
                        "button",
                        { class: "further", click: showFurther },
                        `${diagnosis.findings.length - 1} more below`,
                    ),
                first && evidenceLink(app, first),
            ),
            html("p", "lede", summary, wholeRun?.place && ` The line is ${wholeRun.place}.`),
            wholeRun &&
                html(
                    "p",
                    "stretch",
                    `Judged only ${range}: `,
                    html("b", "", diagnosis.verdict),
                    `. ${diagnosis.summary}`,
                ),
        ],
    };
}

/**
 * @param {App} app
 * @returns {View}
 */
export function createFindings(app) {
    const { profile } = app;
    const element = html("section", { class: "card findings", "aria-label": "Diagnosis" });
    const drawFor = remembered((/** @type {Diagnosis} */ diagnosis) => {
        const [first, ...others] = diagnosis.findings;
        const { verdict, elements } = opening(app, diagnosis);
        const account = shownAccount(profile, app.state);
        const isOfRun = diagnosis === profile.diagnosis;
        const owner =
            isOfRun && processCount(profile) > 1 ? ` of ${profile.processes[profile.lead].pid}` : "";
        element.dataset.verdict = verdict;
        fill(
            element,
            ...elements,
            ...(first ? explanation(app, first) : leaders(app)),
            account?.largeStates && html("p", "faint states", account.largeStates),
            isOfRun && profile.copies && html("p", "faint", profile.copies),
            isOfRun && profile.failedCalls && html("p", "failed", profile.failedCalls),
            ...others.map((finding) => lesserFinding(app, finding, diagnosis.summary)),
            account && peakAccount(app, account, owner, diagnosis.verdict === "spike"),
        );
        element.scrollTop = 0;
    });
    return { element, draw: () => drawFor(shownDiagnosis(profile, app.state)) };
}
