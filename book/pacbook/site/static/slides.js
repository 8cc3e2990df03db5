// Turn the slides by keyboard, keep the slide's number in the address, and fit each to the screen.
(() => {
  "use strict";
  const slides = [...document.querySelectorAll(".slide")];
  const STEP = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
  const current = () => slides.findIndex((slide) => slide.getBoundingClientRect().bottom > innerHeight / 2);
  let typed = "";
  let tabbed = true; // whether the focus came by keyboard, and not by a click
  addEventListener("pointerdown", () => (tabbed = false));

  addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { key, target } = event;
    const number = typed;
    typed = /^\d$/.test(key) ? typed + key : "";
    if (key === "f") document.documentElement.requestFullscreen();
    if (/^[a-d]$/i.test(key)) slides[current()].querySelectorAll(".pacnb-option > summary")[parseInt(key, 36) - 10]?.click();
    if (key === "h") slides[current()].querySelector("details:not([class]) > summary")?.click();
    // Once tabbed to, a slider keeps the arrows and an option the space bar. The page keys always turn.
    tabbed ||= key === "Tab";
    if (tabbed && target.matches("input") && key.startsWith("Arrow")) return;
    if (tabbed && target.matches("summary") && key === " ") return;
    const next = key === "Enter" && number ? number - 1 : current() + STEP[key];
    if (Number.isNaN(next)) return;
    event.preventDefault();
    document.activeElement.blur();
    slides[next]?.scrollIntoView();
  });

  // Text shrinks a little and plots give up height. What still does not fit needs fewer words.
  // Each `yield` asks whether the slide is too tall.
  function* shrinking(slide) {
    const style = slide.firstElementChild.style;
    if (slide.matches(".wide")) {
      for (let height = 74; height >= 38; height -= 3) {
        style.setProperty("--plot", `${height}vh`);
        if (!(yield)) break;
      }
      return;
    }
    // A question must have room for its longest response, and an exercise for its hint.
    const folds = [...slide.querySelectorAll("details")];
    const open = folds.find((fold) => fold.open);
    let size = 1.5;
    style.fontSize = "";
    for (const fold of folds.length ? folds : [{}]) {
      fold.open = true;
      while (size > 1.11 && (yield)) style.fontSize = `${(size -= 0.05)}rem`;
      fold.open = false;
    }
    if (open) open.open = true;
  }

  // The slides take their steps together, since each measuring lays the whole deck out again.
  function fit(chosen) {
    const tooTall = (slide) => innerWidth > 600 && slide.offsetHeight > innerHeight + 1;
    let steps = chosen.map((slide) => [slide, shrinking(slide)]);
    for (let answers = []; steps.length; answers = steps.map(([slide]) => tooTall(slide))) {
      steps = steps.filter(([, step], i) => !step.next(answers[i]).done);
    }
  }

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    let shown = document.getElementById(location.hash.slice(1))?.closest(".slide") ?? slides[0];
    const fitAll = () => {
      fit(slides);
      shown.scrollIntoView();
    };
    fitAll();
    let width = innerWidth;
    addEventListener("resize", () => {
      // A phone's address bar changes the height while the reader scrolls.
      if (innerWidth > 600 || innerWidth !== width) fitAll();
      width = innerWidth;
    });
    addEventListener("scroll", () => {
      const now = slides[current()];
      if (now !== shown) history.replaceState(history.state, "", `#${(shown = now).id}`);
    });
    document.body.dataset.fitted = "true";
  });
  addEventListener("pacnb-filled", (event) => fit([event.target.closest(".slide")]));
})();
