"""The scripts that webmon runs in a page."""

# Before the page's own. It gives each page the same storage, keeps it in the tab, and notes what may still change it.
WATCH = """
(state => {
  if (window === top && state) {
    try {
      for (const [store, items] of [[localStorage, state.local], [sessionStorage, state.session]]) {
        store.clear();
        for (const [name, value] of items[location.origin] ?? []) store.setItem(name, value);
      }
    } catch {}
  }
  const timers = new Set(), seen = {timers, isBusy: false, isDirty: false, roots: [], drawn: new Map()};
  Object.defineProperty(window, "__webmon", {value: seen});
  if (window === top && state) navigation.addEventListener("navigate", event => {
    if (event.destination.sameDocument) return;
    event.preventDefault();  // even an attempt to leave would stop the page's loading for good
    if (!event.formData && event.destination.url !== location.href) seen.leavesFor ??= event.destination.url;
  });
  const wrap = (owner, name, apply) => { owner[name] = new Proxy(owner[name], {apply, construct: (f, given) => (seen.isBusy = true, new f(...given))}); };
  seen.later = setTimeout.bind(window);
  const paint = requestAnimationFrame.bind(window);
  seen.nextFrame = () => new Promise(done => { paint(done); seen.later(done, 100); });
  wrap(window, "setTimeout", (f, self, given) => {
    const id = f.apply(window, given);
    if (!(given[1] > 500)) { timers.add(id); seen.later(() => timers.delete(id), given[1]); }
    return id;
  });
  const busy = (f, self, given) => (seen.isBusy = true, f.apply(self, given));
  for (const name of ["setInterval", "requestAnimationFrame", "requestIdleCallback", "Worker", "MessageChannel", "fetch"]) wrap(window, name, busy);
  wrap(XMLHttpRequest.prototype, "send", busy);
  for (const name of ["instantiate", "compile"]) wrap(WebAssembly, name, busy);
  wrap(IntersectionObserver.prototype, "observe", (f, self, given) => (seen.heedsScrolling = true, busy(f, self, given)));
  wrap(EventTarget.prototype, "addEventListener", (f, self, given) => (seen.heedsScrolling ||= given[0] === "scroll", f.apply(self, given)));
  wrap(Element.prototype, "attachShadow", (f, self, given) => seen.roots[seen.roots.push(f.apply(self, given)) - 1]);
  const pen = CanvasRenderingContext2D.prototype;
  wrap(pen, "clearRect", (f, self, given) => (given[2] >= self.canvas.clientWidth && seen.drawn.delete(self.canvas), f.apply(self, given)));
  wrap(pen, "fillText", (f, self, given) => {
    if (!seen.drawn.has(self.canvas)) seen.drawn.set(self.canvas, new Set());
    if (seen.drawn.get(self.canvas).size < 500) seen.drawn.get(self.canvas).add(String(given[0]));
    return f.apply(self, given);
  });
  wrap(IDBFactory.prototype, "open", (f, self, given) => (seen.isDirty = true, busy(f, self, given)));
})
"""

# Spares the painting, which only a picture needs. The layout stays as it is.
UNPAINTED = """
if (window === top) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("html { opacity: 0 }");
  document.adoptedStyleSheets = [sheet];
}
"""

# For steps. What would open in a new tab opens in this one.
ONE_TAB = """
window.open = address => (address && top.location.assign(new URL(address, document.baseURI)), top);
for (const name of ["click", "submit"]) addEventListener(name, event => {
  const opener = event.composedPath().find(node => node.matches?.("a[href], area[href], form"));
  const target = opener?.getAttribute("target") ?? document.querySelector("base[target]")?.target;
  if (opener && target && !/^_(self|parent)$/.test(target) && !frames[target]) opener.setAttribute("target", "_top");
}, true);
"""

# Goes down by at most so many screens, and gives how many it went. Some pages scroll a part of themselves instead.
SCROLL = """
async most => {
  const seen = window.__webmon;
  const scrolls = box => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
  let box = document.elementFromPoint(innerWidth / 2, innerHeight / 2), screens = 0;
  while (box && !scrolls(box)) box = box.parentElement;
  const page = document.scrollingElement ?? document.documentElement;
  seen.scrolled = box = box && page.scrollHeight <= innerHeight + 1 ? box : page;
  for (; screens < most; screens++) {
    const before = box.scrollTop;
    box.scrollBy({top: Math.min(innerHeight, box.clientHeight), behavior: "instant"});
    if (box.scrollTop === before) break;
    await seen.nextFrame();
  }
  if (screens) await seen.nextFrame();
  for (let turn = 0; screens && seen.timers.size && turn < 10; turn++) await new Promise(done => seen.later(done, 50));
  return screens;
}
"""

SCROLL_BACK = """
async () => {
  const seen = window.__webmon;
  seen.scrolled.scrollTo({top: 0, behavior: "instant"});
  for (let turn = 0; turn < 2; turn++) await seen.nextFrame();
}
"""

# Gives null if `quickly` and the page may not be done yet. `typed` are the secrets that steps have typed.
# What a visitor sees and the markup lacks is written into `whole`: shadow trees, frames with no address, and drawn text.
READ = """
async ([quickly, typed]) => {
  const seen = window.__webmon;
  if (quickly) {
    for (let turn = 0; turn < 2 || (seen.timers.size && turn < 6); turn++) await new Promise(done => seen.later(done));
    if (seen.isBusy || seen.timers.size) return null;
  }
  const root = document.documentElement, trees = new Set([document, ...seen.roots]);
  for (const tree of trees) for (const node of tree.querySelectorAll("*")) if (node.shadowRoot) trees.add(node.shadowRoot);
  const all = selector => [...trees].flatMap(tree => [...tree.querySelectorAll(selector)]);
  for (const box of typed.length ? all("input[value], textarea") : []) {
    if (typed.includes(box.defaultValue)) box.defaultValue = "";
  }
  const type = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const refresh = Object.assign(document.createElement("meta"), {httpEquiv: "refresh", content: `0; url=${seen.leavesFor}`});
  const leaves = seen.leavesFor && !document.querySelector("meta[http-equiv=refresh i]") ? refresh.outerHTML : "";
  const plain = root?.outerHTML ?? "";
  const frames = all("iframe:not([src], [srcdoc])").filter(frame => frame.clientHeight > 1 && frame.contentDocument?.body?.innerText.trim());
  for (const frame of frames) frame.dataset.webmonSrcdoc = frame.contentDocument.documentElement.outerHTML;
  const results = all("input:is([readonly], [disabled]):not([type=password i])").filter(box => box.value !== box.defaultValue && !typed.includes(box.value));
  for (const box of results) box.defaultValue = box.value;
  const canvases = [...seen.drawn].filter(([canvas]) => canvas.isConnected);
  for (const [canvas, texts] of canvases) canvas.textContent = [...texts].join(" ");
  let whole = plain;
  if (trees.size > 1 || frames.length || results.length || canvases.length) {
    const inner = root.getHTML({shadowRoots: [...trees].slice(1)}).replaceAll(" data-webmon-srcdoc=", " srcdoc=");
    whole = root.cloneNode().outerHTML.replace(/<[/]html>$/, end => inner + end);
  }
  const heedsScrolling = Boolean(seen.heedsScrolling || window.onscroll || document.onscroll);
  return {whole: type + whole + leaves, plain: whole === plain ? "" : type + plain + leaves, isDirty: seen.isDirty, heedsScrolling};
}
"""

STORAGE = "() => [location.origin, Object.entries(sessionStorage)]"

# Stills the page and leaves out what is ignored. Gives the part to picture, and where each piece of text is.
STILL = """
async ([ignored, selected, width, tallest]) => {
  const all = ([css, xpath, meant]) => {
    try {
      if (css) return [...document.querySelectorAll(css)].filter((_, at) => meant?.includes(at) ?? true);
      const found = document.evaluate(xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({length: found.snapshotLength}, (_, at) => found.snapshotItem(at)).filter(node => node.style);
    } catch { return []; }
  };
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after { caret-color: transparent !important; transition: none !important; scroll-behavior: auto !important; content-visibility: visible !important } video, marquee { visibility: hidden !important }");
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  for (const node of ignored.flatMap(all)) node.style.setProperty("display", "none", "important");
  const late = [...document.images].filter(image => !image.complete);
  for (const image of late) image.loading = "eager";
  await Promise.race([Promise.allSettled([document.fonts.ready, ...late.map(image => image.decode())]), new Promise(done => window.__webmon.later(done, 10000))]);
  for (const animation of document.getAnimations()) {
    try { animation.finish(); } catch { animation.cancel(); }
  }
  for (const drawing of document.querySelectorAll("svg:has(animate, animateTransform, animateMotion)")) { drawing.pauseAnimations(); drawing.setCurrentTime(0); }
  for (let id = window.__webmon.later(() => {}); id > 0 && window.__webmon.isBusy; id--) clearInterval(id);
  scrollTo(0, 0);
  const boxes = selected.flatMap(all).map(node => node.getBoundingClientRect()).filter(box => box.width && box.height);
  const edge = (name, pick) => Math.round(pick(...boxes.map(box => box[name])));
  const [x, y] = boxes.length ? [Math.max(0, edge("left", Math.min)), Math.max(0, edge("top", Math.min))] : [0, 0];
  const [right, bottom] = boxes.length ? [edge("right", Math.max), edge("bottom", Math.max)] : [width, Math.max(innerHeight, document.documentElement.scrollHeight)];
  const clip = {x, y, width: Math.max(1, Math.min(width, right - x)), height: Math.max(1, Math.min(tallest, bottom - y)), scale: 1};
  const texts = [], range = new Range(), walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
  for (let node, count = 0; (node = walker.nextNode()) && count < 20000; count++) {
    const text = node.data.trim();
    if (!text) continue;
    range.selectNode(node);
    const box = range.getBoundingClientRect();
    if (box.height && box.top - y < tallest) texts.push([text.replace(/\\s+/g, " ").slice(0, 2000), Math.floor(box.top - y), Math.ceil(box.bottom - y)]);
  }
  return JSON.stringify([clip, texts]);
}
"""
