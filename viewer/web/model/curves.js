// All that the timeline draws for one chart.
import { bucketMiddles, heldBy, joinCurves, ratesByLine, stackCurves } from "./history.js";
import { chosenProcess, processCount, shownDiagnosis, shownProcess } from "./processes.js";
import { processStack, rssHighs, rssStack } from "./rss.js";
import { select, wholeScope } from "./selection.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Band, Stack, Whose } from "./history.js"
 * @import { State } from "./state.js"
 *
 * @typedef {object} Curves
 * @property {Stack} stack
 * @property {{times: number[], values: number[]} | null} rss drawn as a line over the bands
 * @property {Pick<Band, "values" | "variances">} rates
 */

/**
 * @param {Profile} profile
 * @param {State["chart"]} chart
 * @param {Whose} whose
 * @returns {Curves}
 */
export function curvesFor(profile, chart, whose) {
    const sampled = profile.varianceOf && select(profile, { ...wholeScope(profile), ...whose });
    const rates = ratesByLine(profile, whose, sampled);
    const blamed = shownDiagnosis(profile, whose).findings[0]?.lineIndex;
    const stacks = {
        rss: () => rssStack(profile, whose),
        processes: () => processStack(profile),
        live: () => stackCurves(profile, heldBy(profile, whose, "line", sampled), "line", blamed),
        // All the tags, whichever is chosen.
        tags: () => stackCurves(profile, heldBy(profile, { ...whose, tag: -1 }, "tag", sampled), "tag"),
        calls: () => ({ ...stackCurves(profile, rates, "line", blamed), isRate: true }),
    };
    // A process's RSS says nothing about the heap of one thread or tag, or of several processes.
    const isOneProcess =
        whose.thread < 0 && (chosenProcess(profile, whose) >= 0 || processCount(profile) === 1);
    const hasRss =
        chart === "rss" || (isOneProcess && (chart === "tags" || (chart === "live" && whose.tag < 0)));
    const process = profile.processes[shownProcess(profile, whose)];
    return {
        stack: stacks[chart](),
        rss: hasRss ? { times: bucketMiddles(profile), values: rssHighs(profile, process) } : null,
        rates: joinCurves(profile, rates),
    };
}
