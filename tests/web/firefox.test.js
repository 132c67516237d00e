// The main uses of the page, in Firefox.
import { test } from "node:test";
import { launchFirefox } from "./browser.js";
import { MAIN_VISITS, server } from "./server_steps.js";
import { visit } from "./visits.js";

const browser = await launchFirefox();
try {
    for (const [name, hash, steps] of MAIN_VISITS)
        await test(name, () => visit(browser, server, { hash }, steps));
} finally {
    await browser.close();
}
