// Whatever scrolls sideways on a narrow screen must be reachable by keyboard, and nothing else.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const mark = (...parts) => {
    // To measure what is in a closed fold would lay it out. It is measured when the fold opens.
    const boxes = parts.flatMap((part) => [...part.querySelectorAll(".bd-article :is(.math, pre, .pst-scrollable-table-container)")])
      .filter((box) => box.checkVisibility?.() !== false);
    // MathJax's glyphs overhang a formula a little, so one in a line is measured against the line.
    const room = (box) => (box.matches("span") ? box.closest("p, li, td, th, summary, div") : box).clientWidth;
    const widths = boxes.map((box) => box.scrollWidth > room(box) + 2);
    boxes.forEach((box, i) => {
      box.classList.toggle("pacnb-wide", widths[i]);
      box.classList.toggle("pacnb-fits", !widths[i]);
      if (widths[i]) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    });
  };
  mark(document);
  addEventListener("resize", () => mark(document));
  const opened = [];
  addEventListener("toggle", ({ target }) => opened.push(target) > 1 || requestAnimationFrame(() => mark(...opened.splice(0))), true);
});

// On a phone the contents are a drawer, which would go on covering the section that was chosen.
addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close(), true);
