// Makes docs/images/viewer.png, from a fresh profile of examples/catalog.c. `make screenshot` runs it.
import { join } from "node:path";
import { LAPTOP, launchBrowser, openFile } from "./browser.js";
import { SOURCE_DIR, compile, record, writePage } from "./recording.js";

const path = writePage(record(compile(join(SOURCE_DIR, "examples/catalog.c"))));
const browser = await launchBrowser();
try {
    const { page, problems } = await openFile(browser, path, {
        viewport: { ...LAPTOP, height: 768 },
        deviceScaleFactor: 2,
    });
    if (problems.length) throw new Error(problems.join("\n"));
    await page.screenshot({ path: join(SOURCE_DIR, "docs/images/viewer.png") });
} finally {
    await browser.close();
}
