// The main uses of the page, in Firefox.
import { test } from "node:test";
import { launchFirefox } from "./browser.js";
import { holdersAreDrawnAndLinked, shop } from "./holder_steps.js";
import { SCANNED } from "./recording.js";
import { MAIN_VISITS, server } from "./server_steps.js";
import { visit } from "./visits.js";

const browser = await launchFirefox();
const driven = browser ? {} : { skip: "this Firefox is too old for the browser driver" };
try {
    for (const [name, hash, steps] of MAIN_VISITS)
        await test(name, driven, () => visit(browser, server, { hash }, steps));
    await test(
        "holders, cycles and lost blocks are drawn, open their lines, and are linked from a finding",
        { ...SCANNED, ...driven },
        () => visit(browser, shop, {}, holdersAreDrawnAndLinked),
    );
} finally {
    await browser?.close();
}
