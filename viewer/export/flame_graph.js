// Zoom and search for the flame graph that svg.c writes, and embeds this in.

/** @typedef {{ element: SVGSVGElement, name: string, start: number, end: number, y: number }} Box */

(() => {
    const THINNEST_PERCENT = 0.03;

    /** @param {string} id */
    const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
    const search = /** @type {HTMLInputElement} */ (byId("search"));
    const hint = byId("detail").textContent;

    /** @type {Box[]} Depth first, so each box comes before its callees. */
    const boxes = [...byId("boxes").querySelectorAll("svg")].map((element) => ({
        element,
        name: element.lastChild?.textContent ?? "",
        start: Number(element.dataset.start),
        end: Number(element.dataset.start) + Number(element.dataset.value),
        y: Number(element.getAttribute("y")),
    }));
    const root = boxes[0];
    const boxOfElement = new Map(boxes.map((box) => [/** @type {Element} */ (box.element), box]));

    /** @param {Event} event */
    const boxAt = (event) => boxOfElement.get(/** @type {Element} */ (event.target).closest("svg") ?? search);

    /** @param {Box} focus */
    function zoom(focus) {
        const percent = 100 / Math.max(focus.end - focus.start, 1);
        for (const box of boxes) {
            const start = Math.max(box.start, focus.start);
            const end = Math.min(box.end, focus.end);
            const isShown = (end - start) * percent >= THINNEST_PERCENT;
            box.element.classList.toggle("hidden", !isShown);
            if (isShown) {
                box.element.classList.toggle("caller", box.y < focus.y);
                box.element.setAttribute("x", `${(start - focus.start) * percent}%`);
                box.element.setAttribute("width", `${(end - start) * percent}%`);
            }
        }
    }

    /** Names are full of brackets and stars, so the text is matched as it stands. Nested matches count once. */
    function highlight() {
        const wanted = search.value.trim().toLowerCase();
        let matched = 0;
        let covered = 0;
        for (const box of boxes) {
            const isMatch = wanted !== "" && box !== root && box.name.toLowerCase().includes(wanted);
            box.element.classList.toggle("match", isMatch);
            if (isMatch && box.end > covered) {
                matched += box.end - box.start;
                covered = box.end;
            }
        }
        const share = matched ? `${Number(((100 * matched) / root.end).toPrecision(3))}% matches` : "No match";
        byId("matched").textContent = wanted ? share : "";
    }

    byId("boxes").addEventListener("click", (event) => zoom(boxAt(event) ?? root));
    byId("boxes").addEventListener("mouseover", (event) => {
        byId("detail").textContent = boxAt(event)?.element.firstChild?.textContent ?? hint;
    });
    byId("boxes").addEventListener("mouseleave", () => (byId("detail").textContent = hint));
    byId("reset").addEventListener("click", () => zoom(root));
    search.addEventListener("input", highlight);
    window.addEventListener("scroll", () => byId("header").setAttribute("y", String(window.scrollY)));
    window.addEventListener("keydown", (event) => {
        if (event.key === "Escape") {
            search.value = "";
            highlight();
            zoom(root);
        } else if (event.key === "/" && event.target !== search) {
            event.preventDefault();
            search.focus({ preventScroll: true });
        }
    });
    byId("tools").hidden = false;
})();
