// A recording of a program with a holder, a cycle and lost blocks, and what a reader does with its page.
import assert from "node:assert/strict";
import { compile, record, report, writePage } from "./recording.js";
import { box, button, pickLine, placeOf, valueOf } from "./visits.js";

const logs = record(compile("view/shop.c"));
export const shop = writePage(logs);

const shopPlace = (text) => placeOf("tests/programs/view/shop.c", text);
const width = async (locator) => (await locator.boundingBox()).width;

export async function holdersAreDrawnAndLinked(page) {
    const { holders, lines } = report(logs);
    const retained = (root) =>
        holders
            .filter((holder) => holder.root === root)
            .reduce((sum, holder) => sum + holder.retained_bytes, 0);
    const [entry, cart, checkout] = ["an entry", "a cart", "a checkout"].map(shopPlace);
    assert.equal(await valueOf(box(page, "static shop")), 5000 * (16 + 6000));
    assert.equal(await valueOf(box(page, "lost in a cycle")), retained("cycle"));
    assert.match(await box(page, entry).first().textContent(), /^.receipts →shop.c/);
    assert.match(
        await page.textContent(".cycle"),
        new RegExp(`${cart}.*${checkout}.*points back to ${cart}$`),
    );

    await page.locator(".cycle a").last().click();
    assert.equal(await page.textContent(".detail h2"), checkout);
    await box(page, cart).last().click();
    assert.match(await page.textContent(".source .chosen"), /a cart/);
    const lost = lines.find(({ line }) => `shop.c:${line}` === cart).lost_bytes;
    assert.equal(await valueOf(page.locator(".waste.lost b")), lost);
    await page.locator(".lost-sum").last().click();
    assert.equal(await valueOf(box(page, "lost")), retained("lost"));
    assert.equal(await width(box(page, "lost")), await width(box(page, "all")));

    await page.click(".further");
    assert.match(await page.textContent("details[open] .holding"), new RegExp(`^lost in a cycle${cart}`));

    await button(page, "Lines").click();
    await pickLine(page, shopPlace("mostly unused"));
    const unused = lines.find(({ line }) => `shop.c:${line}` === shopPlace("mostly unused")).unused_bytes;
    assert.equal(await valueOf(page.locator(".waste.unused b")), unused);
    assert.equal(await valueOf(page.locator(".lines tr", { hasText: cart }).locator(".lost")), lost);
    assert.match(
        await page.locator(".holding").first().textContent(),
        new RegExp(`^held bystatic shop.receipts →\\s${entry}`),
    );
    await page.locator(".holding").first().click();
    assert.equal(await width(box(page, "static shop")), await width(box(page, "all")));
    assert.equal(await page.locator(".on-path").count(), 3);
    await page.fill("#search", "receipts");
    assert.match(await page.textContent(".holders .status"), /^The matches retain 29 MiB/);
}
