// Sends the presses of the buttons that the server draws, and keeps the page steady while it is redrawn.
(() => {
  const page = window.ddmVtg;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  page.all = all;
  page.scrolling = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
  page.playerOf = (element) => element.closest(".scene, [role=tabpanel]")?.querySelector("video");

  // Each function in `redraws` is called before the next frame whenever anything may have changed.
  page.redraws = [];
  let frame = 0;
  page.refresh = () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      for (const redraw of page.redraws) redraw();
      if (all("video").some((video) => !video.paused)) page.refresh();
    });
  };
  for (const name of ["play", "pause", "seeking", "seeked", "timeupdate", "loadedmetadata", "input", "scroll"]) {
    document.addEventListener(name, page.refresh, true);
  }
  document.addEventListener("click", () => setTimeout(page.refresh, 100), true); // It may open a tab or a panel.
  addEventListener("resize", () => setTimeout(page.refresh, 300));
  new MutationObserver(() => {
    followMarks(); // At once, as a page in the background gets no frames.
    page.refresh();
  }).observe(document.documentElement, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: [
      ...["src", "value", "aria-selected", "aria-current", "data-version"],
      ...["data-follow", "data-reveal", "data-move", "data-start", "data-map"],
    ],
  });

  // One hidden Gradio button carries every action, each as its name and its values.
  const unsent = [];
  page.acted = () => unsent.shift() ?? "";
  page.act = (...nameAndValues) => {
    unsent.push(JSON.stringify(nameAndValues));
    document.getElementById("act").click();
  };

  document.addEventListener("click", ({ target }) => {
    const [button, suggestion] = ["[data-act]", "[data-ask]"].map((selector) => target.closest?.(selector));
    if (button) {
      const values = JSON.parse(button.dataset.values);
      const isTime = (value) => value === "now" && button.dataset.act.startsWith("mark");
      const now = page.playerOf(button)?.currentTime ?? 0;
      page.act(button.dataset.act, ...values.map((value) => (isTime(value) ? now : value)));
    } else if (suggestion) {
      const box = document.querySelector("#query input");
      box.value = suggestion.dataset.ask;
      box.dispatchEvent(new Event("input", { bubbles: true }));
      page.act("ask", suggestion.dataset.ask);
    }
  }, true);
  document.addEventListener("change", ({ target }) => {
    if (target.dataset?.change) page.act(target.dataset.change, target.value);
  });

  // The server marks what should happen once for each request: a scroll, or a download.
  const done = new Set();
  function followMarks() {
    for (const result of all("[data-reveal]")) {
      const place = result.closest(".block").id + result.dataset.reveal;
      if (done.has(place) || !result.offsetParent) continue;
      done.add(place);
      result.scrollIntoView({ block: result.dataset.block, behavior: page.scrolling });
    }
    for (const link of all("a[data-follow]")) {
      if (done.has(link.dataset.follow)) continue;
      done.add(link.dataset.follow);
      link.click();
    }
  }

  // The verdict repeats the sentence only when the box above it says something else.
  page.redraws.push(() => {
    const typed = document.querySelector("#query input")?.value.trim().replace(/\s+/g, " ");
    const asked = document.querySelector("#verdict .asked")?.textContent;
    document.body.classList.toggle("as-typed", asked === `“${typed}”`);
    for (const video of all("video")) {
      if (!video.paused && !video.offsetParent) video.pause(); // Its tab was left.
    }
  });

  // The server draws only the rows of the list of videos that are near those in view.
  const list = { order: null, reported: null, timer: 0 };
  page.redraws.push(() => {
    const rows = document.querySelector("#shelf .rows");
    if (!rows?.firstElementChild?.offsetHeight) return;
    const [box, height] = [rows.closest("#shelf"), rows.firstElementChild.offsetHeight];
    if (rows.dataset.order !== list.order) [list.order, box.scrollTop] = [rows.dataset.order, 0];
    const [first, count] = [Number(rows.dataset.first), Number(rows.dataset.count)];
    const [top, bottom] = [box.scrollTop, box.scrollTop + box.clientHeight].map((y) => Math.floor(y / height));
    const isDrawn = first <= Math.max(top - 2, 0) && first + rows.children.length >= Math.min(bottom + 3, count);
    const request = `${top} ${first}`;
    if (isDrawn) list.reported = null;
    if (isDrawn || request === list.reported) return;
    list.reported = request;
    clearTimeout(list.timer);
    list.timer = setTimeout(() => page.act("scroll", top), 60);
  });

  // A redraw may remove the control that has the keyboard's focus, or give its place to another. The focus then
  // follows the control, or goes to the nearest one that is left, or else to the query.
  let focused = null;
  const nameOf = ({ dataset }) => (dataset.act ? dataset.act + dataset.values : "");
  document.addEventListener("focusin", ({ target }) => {
    const panel = target.closest?.(".block");
    focused = target.matches?.(":focus-visible") ? { element: target, name: nameOf(target), panel } : null;
  });
  document.addEventListener("pointerdown", () => (focused = null), true);
  page.redraws.push(() => {
    if (!focused) return;
    const { element, name, panel } = focused;
    const isGone = !element.isConnected || !element.offsetParent;
    if (!isGone && nameOf(element) === name) return;
    if (![element, document.body].includes(document.activeElement)) return;
    const near = panel?.isConnected ? all("[data-act]", panel).filter((each) => each.offsetParent) : [];
    const fallbacks = [near.find((each) => each.matches("[aria-current=true]")), near[0]];
    const query = document.querySelector("#query input");
    const next = near.find((each) => nameOf(each) === name) ?? (isGone ? (fallbacks.find(Boolean) ?? query) : element);
    focused = next === element ? { ...focused, name: nameOf(element) } : null;
    next?.focus({ preventScroll: true });
  });

  // Gradio's own refusal would show the file's name as HTML.
  function refuseLarge(event) {
    const files = (event.dataTransfer ?? event.target).files;
    if (!files?.length || !event.target.closest?.("#upload, input[type=file]")) return;
    const notice = document.querySelector("#too-large");
    const [size, limit] = [Math.max(...[...files].map((file) => file.size)), Number(notice.dataset.bytes)];
    const megabytes = (bytes) => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 });
    notice.textContent = size > limit ? `The file is ${megabytes(size)} MB and the limit is ${megabytes(limit)} MB.` : "";
    if (size <= limit) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "change") event.target.value = "";
    else event.target.dispatchEvent(new DragEvent("dragleave", { bubbles: true }));
  }
  for (const name of ["change", "drop"]) document.addEventListener(name, refuseLarge, true);
  for (const name of ["click", "keydown"]) {
    document.addEventListener(name, () => document.querySelector("#too-large")?.replaceChildren(), true);
  }

  // A slider brings its number into range only when its box is left.
  document.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Enter" || target.type !== "number") return;
    target.blur();
    target.focus();
  });
})();
