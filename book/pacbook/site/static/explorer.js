// Brings explorers to life. Python computed every number (book/pacbook/explorers/lattice.py);
// this script only unpacks the tables, picks the sliders' row and hands it to Bokeh.
(() => {
  "use strict";

  async function inflate(table) {
    const packed = atob(table.data);
    const bytes = new Uint8Array(packed.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }

  async function unpackTexts(table) {
    table.data = new TextDecoder().decode(await inflate(table)).split("\0");
  }

  async function unpackLevels(table) {
    const bytes = await inflate(table);
    const levels = new Uint16Array(bytes.length / 2);
    for (let i = 0, level = 0; i < levels.length; i++) {
      level = levels[i] = (level + bytes[i] + 256 * bytes[levels.length + i]) & 0xffff;
    }
    table.data = levels;
  }

  function unpack(spec) {
    const marks = spec.panels.flatMap((panel) => panel.marks);
    const scales = [...spec.panels.flatMap((p) => [p.x, p.y]), ...marks.flatMap((m) => m.scale ?? [])];
    const hovers = marks.flatMap((mark) => mark.hover ?? []);
    const texts = [spec.errors, ...spec.readouts, ...hovers, ...scales.flatMap((scale) => scale.limits), ...Object.values(spec.calculator)];
    const levels = marks.flatMap((mark) => Object.values(mark.columns));
    return Promise.all([...texts.map(unpackTexts), ...levels.map(unpackLevels)]);
  }

  const row = (table, state) => table.strides.reduce((sum, step, i) => sum + step * state[i], 0);
  const text = (table, state) => table.data[row(table, state)];
  const limits = (scale, state) => scale.limits.map((table) => Number(text(table, state)));

  function column(spec, table, scale, state) {
    const [low, high] = limits(scale, state);
    const start = row(table, state) * table.length;
    return Float64Array.from(table.data.subarray(start, start + table.length), (level) => {
      if (level === spec.missing) return NaN;
      const share = (level - spec.zero) / table.steps;
      return scale.log ? low * (high / low) ** share : low + (high - low) * share;
    });
  }

  function withoutHoles(data) {
    const columns = Object.values(data);
    const whole = (_, i) => columns.every((values) => !Number.isNaN(values[i]));
    return Object.fromEntries(Object.entries(data).map(([name, v]) => [name, v.filter(whole)]));
  }

  function drawPanel(spec, panel, state) {
    for (const name of ["x", "y"]) {
      const [start, end] = limits(panel[name], state);
      panel.plot[`${name}_range`].setv({ start, end });
    }
    for (const mark of panel.marks) {
      const tables = Object.entries(mark.columns);
      const scale = (table) => mark.scale ?? panel[table.along];
      const shown = String(tables.map(([, t]) => [row(t, state), limits(scale(t), state)]));
      if (shown === mark.shown && !mark.hover) continue;
      mark.shown = shown;
      const data = Object.fromEntries(tables.map(([name, t]) => [name, column(spec, t, scale(t), state)]));
      const source = mark.renderer.data_source;
      if (mark.scale) {
        // A heat map is one picture, of the same shape as the one before it.
        const { ndarray } = Bokeh.require("core/util/ndarray");
        data.value = [ndarray(data.value, { dtype: "float64", shape: source.data.value[0].shape })];
      }
      if (mark.hover) {
        const { length, data: words } = mark.hover;
        data.hover = Array.from(data.x, (_, i) => words[row(mark.hover, state) * length + (i % length)]);
      }
      source.data = { ...source.data, ...(mark.solid ? withoutHoles(data) : data) };
    }
  }

  // Whether the names along a plot's foot would run into each other.
  function crowded(plot, host, fontSize) {
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = `${fontSize} helvetica`;
    const scale = (host.offsetWidth - 6 * parseFloat(fontSize)) / (plot.x_range.end - plot.x_range.start);
    const names = [...plot.below[0].major_label_overrides]
      .map(([at, name]) => ({ at: at * scale, half: pen.measureText(name).width / 2 }))
      .sort((a, b) => a.at - b.at);
    return names.some((name, i) => i && name.at - names[i - 1].at < name.half + names[i - 1].half + 4);
  }

  // Colours follow the page's theme, and sizes the font that the style sheet gives the plot.
  function paint(spec) {
    const shade = document.documentElement.dataset.theme === "dark" ? 1 : 0;
    const set = (model, names, value) => {
      for (const name of names) if (name in model.properties) model[name] = value;
    };
    for (const { plot, marks, host, x } of spec.panels) {
      const { fontSize } = getComputedStyle(host);
      if (!fontSize) continue; // it has been taken off the page
      const zoom = Math.max(1, parseFloat(fontSize) / 15);
      for (const guide of [...plot.left, ...plot.below, ...plot.above]) {
        const words = ["axis_label_text_color", "major_label_text_color", "title_text_color"];
        set(guide, [...words, "axis_line_color", "major_tick_line_color"], spec.ink[shade]);
        set(guide, words.map((name) => name.replace("color", "font_size")), fontSize);
      }
      if (x.names) plot.below[0].major_label_orientation = crowded(plot, host, fontSize) ? 0.7 : "horizontal";
      plot.min_border_right = Math.round(1.8 * parseFloat(fontSize));
      for (const mark of marks) {
        const { glyph } = mark.renderer;
        if (mark.colours) set(glyph, ["line_color", "fill_color", "text_color"], mark.colours[shade]);
        set(glyph, ["text_font_size"], { value: fontSize });
        mark.sizes ??= ["line_width", "size"].filter((name) => name in glyph.properties)
          .map((name) => [name, glyph[name].value ?? glyph[name]]);
        for (const [name, size] of mark.sizes) glyph[name] = size * zoom;
      }
    }
  }

  // On a phone, shrink the plots until they and the sliders fit one screen, below the page's header.
  // In a frame, until the whole figure fits that.
  function fit(figure) {
    figure.style.removeProperty("--shrink");
    const sliders = figure.querySelector(".pacnb-sliders");
    const framed = window !== top && figure.closest(".pacnb-alone");
    if (!framed && (!sliders || Math.min(screen.width, screen.height, innerWidth) > 600)) return;
    const plots = [...figure.querySelectorAll(".pacnb-plot")].map((plot) => plot.getBoundingClientRect());
    const stacked = [...new Map(plots.map((box) => [box.top, box.height])).values()];
    const height = stacked.reduce((sum, each) => sum + each);
    const whole = (framed ? figure : sliders).getBoundingClientRect().bottom - figure.getBoundingClientRect().top;
    const shrink = 1 - (whole + (framed ? 2 : 75) - innerHeight) / height;
    if (shrink < 1) figure.style.setProperty("--shrink", Math.max(shrink, 140 / Math.max(...stacked)));
  }

  function number(written) {
    let plain = written.replace(/[\s_]/g, "").replace("−", "-");
    if (/^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(plain)) plain = plain.replaceAll(",", "");
    return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
  }

  // The address holds slider values, not positions, so a link outlives a change of the steps.
  // Gives the position, and whether it is the very one that was asked for.
  function positionOf(slider, wanted) {
    for (const known of [slider.values, slider.texts]) {
      if (known.includes(wanted)) return [known.indexOf(wanted), true];
    }
    const value = number(wanted);
    const gaps = slider.values.map((stop) => Math.abs(stop - value));
    const least = Math.min(...gaps);
    return Number.isFinite(least) ? [gaps.indexOf(least), least <= 1e-9 * Math.abs(value)] : [-1, false];
  }

  function withState(address, figure, spec, state) {
    const url = new URL(address);
    spec.sliders.forEach((s, i) => url.searchParams.set(`${figure.id}.${s.name}`, s.values[state[i]]));
    return url;
  }

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  async function copy(button, source) {
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    // A page that is served without https has no clipboard but this older one.
    const copied = document.execCommand("copy") || await navigator.clipboard?.writeText(source.value ?? source.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected: now copy it";
    setTimeout(() => (button.textContent = "Copy"), 3000);
  }

  // How tall a frame of this width must be to hold the figure.
  function heightAt(figure, width) {
    const style = figure.style.cssText;
    figure.style.cssText = `width: ${width}px; max-width: none`;
    const height = figure.querySelector(".pacnb-tools").getBoundingClientRect().top - figure.getBoundingClientRect().top;
    figure.style.cssText = style;
    return 20 * Math.ceil(height / 20) + 100;
  }

  // The build writes each figure to a page of its own (book/pacbook/site/embeds.py).
  function embedding(figure, spec, state) {
    const page = location.pathname.split("/").pop().replace(/\.html$/, "");
    const alone = new URL(`${document.documentElement.dataset.content_root}embed/${page}.${figure.id}.html`, location.href);
    const [narrow, wide] = [300, 640].map((width) => heightAt(figure, width));
    const frame = element("iframe", {
      src: withState(alone, figure, spec, state),
      title: figure.querySelector(".pacnb-title").textContent,
      width: "100%",
      height: wide,
    });
    // The frame is taller in a window under 720px, with no script on the page that holds it.
    frame.setAttribute("style", `border:0;max-width:820px;height:clamp(${wide}px,(720px - 100vw) * 999,${narrow}px)`);
    return frame.outerHTML;
  }

  function offerEmbedding(button, refresh) {
    const box = element("div", { className: "pacnb-snippet", hidden: true });
    const field = element("textarea", { readOnly: true, rows: 4, ariaLabel: "HTML that embeds this view" });
    const copier = element("button", { type: "button", textContent: "Copy", onclick: () => copy(copier, field) });
    box.append("Paste this into your own page. It shows the sliders as they are now. ", copier, field);
    button.parentElement.append(box);
    button.addEventListener("click", () => {
      box.hidden = !box.hidden;
      button.ariaExpanded = !box.hidden;
      refresh();
    });
  }

  // Bokeh cannot redraw for the paper's width in time, so print a copy, which scales.
  function copyForPrint(spec) {
    for (const { view, host } of spec.panels) {
      const { canvas } = view.export();
      canvas.className = "pacnb-print";
      host.prepend(canvas);
      addEventListener("afterprint", () => canvas.remove(), { once: true });
    }
  }

  async function start(figure) {
    const spec = figure.spec ?? JSON.parse(figure.querySelector("script").textContent);
    const inputs = [...figure.querySelectorAll(".pacnb-slider input")];
    const readouts = figure.querySelectorAll("dd");
    const calculator = figure.querySelector(".pacnb-calculator");
    const state = () => inputs.map((input) => input.valueAsNumber);
    const notice = element("p", { className: "pacnb-notice", role: "status" });
    figure.querySelector(".pacnb-sliders")?.append(notice);
    await unpack(spec);

    figure.classList.add("pacnb-live");
    fit(figure);
    const hosts = figure.querySelectorAll(".pacnb-plot");
    for (const [i, panel] of spec.panels.entries()) {
      const doc = Bokeh.require("document").Document.from_json({ ...panel.item.doc, version: Bokeh.version });
      Object.assign(panel, { plot: doc.roots()[0], host: hosts[i] });
      const named = (name) => panel.plot.renderers.find((renderer) => renderer.name === name);
      panel.marks.forEach((mark, j) => (mark.renderer = named(`mark-${j}`)));
    }

    function calculation(values) {
      const url = new URL(calculator.href);
      spec.sliders.forEach(({ name }, i) => url.searchParams.set(name, values[i]));
      for (const [field, table] of Object.entries(spec.calculator)) url.searchParams.set(field, text(table, state()));
      return url;
    }

    function refreshLinks() {
      const now = state();
      const link = figure.querySelector(".pacnb-link");
      if (link) {
        const page = new URL(link.dataset.page ?? "", location.href);
        link.href = Object.assign(withState(page, figure, spec, now), { hash: figure.id });
      }
      if (calculator) calculator.href = calculation(spec.sliders.map((s, i) => s.values[now[i]]));
      const snippet = figure.querySelector(".pacnb-snippet:not([hidden]) textarea");
      if (snippet) snippet.value = embedding(figure, spec, now);
    }

    function redraw(now = state()) {
      inputs.forEach((input, i) => {
        input.nextElementSibling.textContent = spec.sliders[i].texts[now[i]];
        input.setAttribute("aria-valuetext", spec.sliders[i].texts[now[i]]);
      });
      const error = (notice.textContent = text(spec.errors, now));
      figure.classList.toggle("pacnb-failed", Boolean(error));
      figure.classList.toggle("pacnb-moved", Boolean(figure.compute) || inputs.some((input) => input.value !== input.defaultValue));
      spec.readouts.forEach((table, i) => (readouts[i].textContent = error ? "n/a" : text(table, now)));
      for (const panel of spec.panels) drawPanel(spec, panel, now);
      refreshLinks();
    }

    // Set the sliders as the address says, and own up to any value that they do not have.
    function followAddress() {
      const query = new URLSearchParams(location.search);
      const misses = [];
      const asked = spec.sliders.map((slider, i) => {
        const wanted = query.get(`${figure.id}.${slider.name}`);
        const [position, exact] = wanted === null ? [-1, true] : positionOf(slider, wanted);
        inputs[i].value = position < 0 ? inputs[i].defaultValue : position;
        if (exact) return slider.values[inputs[i].value];
        const label = inputs[i].labels[0].textContent;
        misses.push(`The link asks for ${label} = ${wanted}, which is not on the slider. `
          + `What you see is for ${slider.texts[inputs[i].value]}. `);
        return position < 0 ? slider.values[inputs[i].value] : number(wanted);
      });
      redraw();
      notice.append(...misses);
      if (misses.length && calculator && !Object.keys(spec.calculator).length) {
        notice.append(element("a", { href: calculation(asked), textContent: "The calculator takes any number." }));
      }
    }

    // A reader's own explorer (editors.js) has the tables of one position, and asks Python for others.
    async function recompute() {
      if (figure.ariaBusy) return;
      figure.ariaBusy = true;
      for (let asked; String(asked) !== String(state()); ) {
        const { tables, error, halted } = await figure.compute((asked = state()));
        spec.errors = { strides: [], data: [error] };
        if (tables) await unpack(tables), Object.assign(spec, { errors: tables.errors, readouts: tables.readouts });
        tables?.panels.forEach(({ x, y, marks }, i) => {
          Object.assign(spec.panels[i], { x, y });
          marks.forEach((mark, j) => Object.assign(spec.panels[i].marks[j], mark, { shown: null }));
        });
        redraw(asked);
        if (halted) break;
      }
      figure.ariaBusy = null;
    }

    for (const input of inputs) {
      input.addEventListener("input", figure.compute ? recompute : () => redraw());
      if (figure.compute) continue;
      input.addEventListener("change", () => {
        const address = withState(location.href, figure, spec, state());
        if (figure.closest("article")) address.hash = figure.id; // a copy of it opens here
        history.replaceState(history.state, "", address);
      });
    }
    const embed = figure.querySelector(".pacnb-embed");
    if (embed) offerEmbedding(embed, refreshLinks);
    const copier = figure.querySelector(".pacnb-copy");
    copier?.addEventListener("click", () => copy(copier, figure.querySelector(".pacnb-code pre")));

    // A plot that is on the page is laid out and drawn again at each change, so it is finished first.
    paint(spec);
    followAddress();
    figure.dispatchEvent(new Event("pacnb-filled", { bubbles: true }));
    for (const panel of spec.panels) [panel.view] = await Bokeh.embed.add_document_standalone(panel.plot.document, panel.host);

    if (!figure.compute) addEventListener("popstate", followAddress);
    let width = innerWidth;
    addEventListener("resize", () => {
      if (width !== innerWidth) fit(figure); // not when a phone's address bar slides away
      width = innerWidth;
    });
    addEventListener("beforeprint", () => figure.matches(".pacnb-moved") && copyForPrint(spec));
    new MutationObserver(() => paint(spec)).observe(document.documentElement, {
      attributeFilter: ["data-theme"],
    });
    const resized = new ResizeObserver(() => paint(spec)); // a slide is laid out when it is shown
    hosts.forEach((host) => resized.observe(host));
    figure.dataset.ready = "true";
    figure.dispatchEvent(new Event("pacnb-ready", { bubbles: true }));
  }

  // A deck of slides holds too many lattices to load at once, so each waits in a file of its own.
  function startWhenNear(figure) {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        const script = { src: figure.dataset.src, onload: () => start(figure) };
        document.head.append(element("script", script));
      },
      { rootMargin: "150%" },
    );
    observer.observe(figure);
  }

  addEventListener("pacnb-added", (event) => start(event.target));
  addEventListener("DOMContentLoaded", () => {
    Bokeh.set_log_level("warn");
    // Bokeh asks the style sheets about each colour and font of each tick, at each redraw. Ours set none.
    Bokeh.require("core/visuals/visual").VisualProperties.prototype._get_css_value = () => "";
    for (const figure of document.querySelectorAll(".pacnb-explorer")) (figure.dataset.src ? startWhenNear : start)(figure);
  });
})();
