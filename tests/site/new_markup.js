// Takes off the page each block whose elements are all of known kinds, and gives the new kinds.
// Two elements are of one kind if axe must judge them alike: they differ at most in their words,
// addresses and sizes, and their text has the same colours, on the same backgrounds, in both themes.
(known) => {
  const BLOCKS = "section, p, li, tr:not(thead *), details, figure, dl, h2, h3, h4, pre > span, div[class]:not(figure *)";
  const NAMED_BY_CONTENT = /^(a|button|summary|th|label)$/;
  const LIST = /^(ul|ol|dl)$/;
  const JUDGED = /^(role|tabindex|type|lang|autocomplete|hidden|disabled|aria-(?!label$|valuetext).*)$/;
  const REFERENCES = /^(for|headers|aria-(labelledby|describedby|controls|owns))$/;
  const article = document.querySelector("main .bd-article-container");
  const ids = Object.groupBy(document.querySelectorAll("[id]"), (element) => element.id);
  const speaks = (element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());

  function attribute(element, name) {
    const value = element.getAttribute(name);
    if (REFERENCES.test(name)) return name + value.split(" ").map((id) => ids[id]?.length);
    return name + (JUDGED.test(name) ? value : Boolean(value.trim()));
  }

  // `within` names the controls, roles and hidden parts that hold the element.
  function describe(element, within) {
    const { localName: tag, parentElement: parent, role, ariaHidden } = element;
    const style = getComputedStyle(element);
    const overflows = () => element.scrollWidth > element.clientWidth || element.scrollHeight > element.clientHeight;
    const scrolls = /auto|scroll/.test(style.overflow) && overflows();
    const reached = scrolls && element.tabIndex < 0 && Boolean(element.querySelector("a[href], button, input, textarea, [tabindex]"));
    const named = NAMED_BY_CONTENT.test(tag);
    const kind = [
      tag, within, style.display === "none", style.visibility, scrolls, reached, ids[element.id]?.length, element.labels?.length,
      element.getAttributeNames().filter((name) => !/^(class|style|data-)/.test(name)).map((name) => attribute(element, name)),
      (/^(li|dt|dd)$/.test(tag) || LIST.test(parent.localName)) && parent.localName,
      LIST.test(tag) && [speaks(element), element.firstElementChild?.localName, element.lastElementChild?.localName],
      named && [Boolean(element.textContent.trim()), speaks(parent)],
    ];
    if (named || role || ariaHidden) within += [tag, role, ariaHidden];
    // What is inside a formula is MathJax's own.
    const children = tag === "mjx-container" ? [] : [...element.children].map((child) => describe(child, within));
    const coloured = speaks(element) || /^(a|input|textarea|mjx-container)$/.test(tag);
    return { element, style, kind, children, coloured, scrolls, whole: named || reached };
  }

  function addColours({ element, style, kind, children, coloured }, behind, around) {
    const layer = [style.backgroundColor, style.backgroundImage, style.opacity].join();
    if (layer !== "rgba(0, 0, 0, 0),none,1") behind += layer;
    if (coloured) {
      const size = parseFloat(style.fontSize);
      const large = size >= 24 || (size >= 18.66 && style.fontWeight >= 700);
      kind.push(style.color, large, behind, element.localName === "a" && [around.color, style.textDecorationLine]);
    }
    for (const child of children) addColours(child, behind, style);
  }

  const [seen, fresh, repeats] = [new Set(known.split("\n")), [], []];

  // Says whether there is anything new at or under the element.
  function sift({ element, kind, children, scrolls, whole }) {
    const isNew = !seen.has((kind = kind.join()));
    if (isNew) seen.add(kind), fresh.push(kind);
    const start = repeats.length;
    const holdsNew = children.map(sift).includes(true);
    if (whole || (isNew && scrolls)) repeats.length = start; // it is judged by all that it holds
    if (!isNew && !holdsNew && element.matches(BLOCKS)) repeats.splice(start, Infinity, element);
    return isNew || holdsNew;
  }

  const tree = describe(article, "");
  addColours(tree, "");
  for (const formula of article.querySelectorAll("mjx-container:not(.pacnb-wide *)")) formula.replaceChildren("x");
  for (const list of document.querySelectorAll("nav ul:not(.bd-article-container *)")) list.remove();
  document.head.insertAdjacentHTML("beforeend", "<style>* { transition: none !important }</style>");
  document.documentElement.dataset.theme = "dark";
  addColours(tree, "");
  sift(tree);
  // An empty shell stays, since an element's style may depend on its neighbours.
  for (const block of repeats) block.replaceChildren(), block.style.setProperty("display", "none", "important");
  return fresh;
}
