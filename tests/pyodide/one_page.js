// Shows the editors of one chapter after another on one page, without the rest of the chapter.
// Python and Bokeh take seconds to start, and so they start once.
const [RealWorker, loaded] = [Worker, new Set()];
let python;

window.Worker = function (...how) {
  python ??= new RealWorker(...how);
  python.terminate = () => (RealWorker.prototype.terminate.call(python), (python = null));
  return python;
};

async function showEditors(address) {
  const chapter = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  history.replaceState(null, "", address);
  for (const view of window.Bokeh?.index.roots ?? []) view.remove();
  document.body.replaceChildren(...chapter.querySelectorAll(".pacnb-editable"));
  for (const tag of chapter.querySelectorAll("script[src], link[rel=stylesheet]")) {
    const [, file] = /_static\/([^?]*)/.exec(tag.getAttribute("src") ?? tag.getAttribute("href"));
    if (!/^(editor|explorer|bokeh)/.test(file) || loaded.has(file)) continue;
    if (file !== "editors.js") loaded.add(file); // that one sets up the editors that it finds
    const copy = document.createElement(tag.localName);
    for (const { name, value } of tag.attributes) copy.setAttribute(name, value);
    await new Promise((onload, onerror) => document.head.append(Object.assign(copy, { onload, onerror })));
  }
  dispatchEvent(new Event("DOMContentLoaded")); // which starts the book's explorers
}
