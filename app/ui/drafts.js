// Keeps what the server never hears of over a reload: the open tab and panels, and what is typed but not sent.
// Gradio reloads the page by itself after a lost connection, and to change its theme.
(() => {
  const NAME = "ddm-vtg-drafts";
  const all = (selector) => [...document.querySelectorAll(selector)];
  const boxes = () => all("#tabs [data-testid=textbox]");
  const nameOf = (box) => box.closest("[id]:not([id^=component])").id + box.closest("label").textContent.trim();
  const panels = () => all("#tabs button.label-wrap");
  const tabName = (tab) => tab?.textContent.trim().split(" ")[0]; // The Piece tab's label has a count.
  const titleOf = (panel) => panel.firstElementChild.textContent;

  function stored(value) {
    try {
      return value ? sessionStorage.setItem(NAME, JSON.stringify(value)) : JSON.parse(sessionStorage.getItem(NAME));
    } catch {
      return value ? history.replaceState({ ...history.state, [NAME]: value }, "") : history.state?.[NAME];
    }
  }

  function write(box, text) {
    if (box.value === text) return;
    box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Gradio builds a tab when it is first opened, so each thing waits here until its element is there.
  let [waiting, touched] = [null, false];
  for (const name of ["click", "input"]) document.addEventListener(name, (event) => (touched ||= event.isTrusted), true);
  function restore() {
    if (!window.ddmVtg.key() || !document.querySelector("#drawn i")) return;
    waiting ??= stored()?.key === window.ddmVtg.key() && !touched ? stored() : { texts: {}, open: [] };
    const tab = all("#tabs [role=tab]").find((each) => tabName(each) === waiting.tab);
    if (tab) {
      waiting.tab = null;
      tab.click();
    }
    for (const panel of panels().filter((each) => waiting.open.includes(titleOf(each)))) {
      waiting.open = waiting.open.filter((title) => title !== titleOf(panel));
      if (!panel.classList.contains("open")) panel.click();
    }
    for (const box of boxes().filter((each) => nameOf(each) in waiting.texts)) {
      write(box, waiting.texts[nameOf(box)]);
      delete waiting.texts[nameOf(box)];
    }
  }

  function save() {
    if (!waiting) return;
    stored({
      key: window.ddmVtg.key(),
      tab: tabName(document.querySelector("#tabs [role=tab][aria-selected=true]")),
      open: [...waiting.open, ...panels().filter((panel) => panel.classList.contains("open")).map(titleOf)],
      texts: { ...Object.fromEntries(boxes().map((box) => [nameOf(box), box.value])), ...waiting.texts },
    });
  }

  const watcher = new MutationObserver(() => {
    clearTimeout(watcher.soon);
    watcher.soon = setTimeout(restore, 30); // After Gradio has put in what the server drew.
  });
  watcher.observe(document.documentElement, { subtree: true, childList: true });
  addEventListener("pagehide", save);
  addEventListener("beforeunload", save);
  document.addEventListener("click", (event) => {
    if (!event.target.closest?.("#remove") || !waiting) return;
    waiting.texts = {};
    for (const box of boxes().filter((each) => !each.closest("[id^=setup]"))) write(box, "");
    save();
  }, true);
})();
