// All that the timeline draws for one chart.
import { bucketMiddles, joinCurves, liveStack, rateStack, ratesByLine, tagStack } from "./history.js";
import { chosenProcess, processCount, shownProcess } from "./processes.js";
import { processStack, rssHighs, rssStack } from "./rss.js";
import { select, sumTracks, wholeScope } from "./selection.js";

/**
 * @import { Profile } from "./data.js"
 * @import { Band, Sampled, Stack, Whose } from "./history.js"
 * @import { Measure } from "./selection.js"
 * @import { State } from "./state.js"
 *
 * @typedef {object} Curves
 * @property {Stack} stack
 * @property {{times: number[], values: number[]} | null} rss drawn as a line over the bands
 * @property {Pick<Band, "values" | "variances">} rates
 */

/** @type {Record<State["chart"], (profile: Profile, whose: Whose, sampled: Sampled | null) => Stack>} */
const STACKS = { rss: rssStack, live: liveStack, calls: rateStack, processes: processStack, tags: tagStack };

/**
 * @param {Profile} profile
 * @param {State["chart"]} chart
 * @param {Whose} whose
 * @param {Measure | null} varianceOf
 * @returns {Curves}
 */
export function curvesFor(profile, chart, whose, varianceOf) {
    const sums = varianceOf && select(profile, { ...wholeScope(profile), ...whose });
    const sampled = sums && { sums, variances: sumTracks(profile, sums, varianceOf) };
    // A process's RSS says nothing about the heap of one thread or tag, or of several processes.
    const isOneProcess =
        whose.thread < 0 && (chosenProcess(profile, whose) >= 0 || processCount(profile) === 1);
    const hasRss =
        chart === "rss" || (isOneProcess && (chart === "tags" || (chart === "live" && whose.tag < 0)));
    const process = profile.processes[shownProcess(profile, whose)];
    return {
        stack: STACKS[chart](profile, whose, sampled),
        rss: hasRss ? { times: bucketMiddles(profile), values: rssHighs(profile, process) } : null,
        rates: joinCurves(profile, ratesByLine(profile, whose, sampled)),
    };
}
