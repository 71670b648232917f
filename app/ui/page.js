// Ties timelines, moments and players together. Each works within its nearest `.scene`.
(() => {
  const INSET = 0.05; // Seconds past a moment's start, so that the player shows its first frame.
  const SNAP = 8; // Pixels.
  const done = new Set();
  const acts = {};
  window.ddmVtg.acted = (name) => acts[name]?.shift() ?? "";
  const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
  const playerOf = (element) => element.closest(".scene, [role=tabpanel]")?.querySelector("video");

  function seek(video, time) {
    if (!video) return;
    video.currentTime = time; // Before the metadata has loaded, this sets where playback will start.
  }

  // `.nsewdrag` and `_fullLayout` are Plotly's internals; the browser tests guard both.
  function scale(plot) {
    const box = plot.querySelector(".nsewdrag")?.getBoundingClientRect();
    const range = plot._fullLayout?.xaxis?.range;
    if (!box?.width || !range) return null;
    return { left: box.left, width: box.width, start: range[0], seconds: range[1] - range[0] };
  }

  function timeAt(plot, clientX) {
    const { left, width, start, seconds } = scale(plot);
    const time = start + Math.min(Math.max((clientX - left) / width, 0), 1) * seconds;
    const reach = (SNAP * seconds) / width;
    const narrow = plot.layout.meta?.spans.find(
      ([start, end]) => end - start < 2 * reach && Math.abs((start + end) / 2 - time) < reach,
    );
    return narrow ? narrow[0] + INSET : time;
  }

  function nextTime(button) {
    const times = [...(button?.parentElement.querySelectorAll("[data-seek]") ?? [])];
    return times.find((each) => Number(each.dataset.seek) > playerOf(button)?.currentTime) ?? times[0];
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-seek]") ?? nextTime(event.target.closest?.("[data-next]"));
    const plot = event.target.closest?.(".timeline .js-plotly-plot");
    const pressed = event.target.closest?.("[data-press]");
    const [act, asked] = ["[data-act]", "[data-ask]"].map((selector) => event.target.closest?.(selector));
    if (act) {
      // "now" stands for the player's time.
      const values = JSON.parse(act.dataset.values).map((x) => (x === "now" ? (playerOf(act)?.currentTime ?? 0) : x));
      (acts[act.dataset.act] ??= []).push(JSON.stringify(values));
      document.getElementById(`act-${act.dataset.act}`).click();
    } else if (asked) {
      const box = document.querySelector("#query input");
      box.value = asked.dataset.ask;
      box.dispatchEvent(new Event("input", { bubbles: true }));
      acts.ask = [JSON.stringify([asked.dataset.ask])];
      document.getElementById("act-ask").click();
    } else if (pressed) {
      document.getElementById(pressed.dataset.press).click();
    } else if (button) {
      const video = playerOf(button);
      seek(video, Number(button.dataset.seek) + INSET);
      video?.scrollIntoView({ block: "nearest", behavior });
    } else if (plot && scale(plot)) {
      seek(playerOf(plot), timeAt(plot, event.clientX));
    }
  }, true);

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

  function drawPlayheads() {
    for (const plot of document.querySelectorAll(".timeline .js-plotly-plot")) {
      const video = playerOf(plot);
      const axis = scale(plot);
      if (!video || !axis) continue;
      let head = plot.querySelector(":scope > .playhead");
      if (!head) head = plot.appendChild(Object.assign(document.createElement("div"), { className: "playhead" }));
      const share = Math.min(Math.max((video.currentTime - axis.start) / axis.seconds, 0), 1);
      head.style.transform = `translateX(${axis.left - plot.getBoundingClientRect().left + share * axis.width}px)`;
    }
  }

  // The server marks what should happen once: a move to a new answer's best moment, a scroll, a download.
  function followMarks() {
    for (const verdict of document.querySelectorAll("[data-move]")) {
      const video = playerOf(verdict);
      const move = verdict.dataset.move + video?.getAttribute("src");
      if (!video || done.has(move)) continue;
      done.add(move);
      seek(video, Number(verdict.dataset.time) + INSET);
    }
    for (const result of document.querySelectorAll("[data-reveal]")) {
      const place = result.closest(".block").id + result.dataset.reveal;
      if (done.has(place) || !result.offsetParent) continue;
      done.add(place);
      result.scrollIntoView({ block: result.dataset.block, behavior });
    }
    for (const link of document.querySelectorAll("a[data-follow]")) {
      if (done.has(link.dataset.follow)) continue;
      done.add(link.dataset.follow);
      link.click();
    }
  }

  // Plotly measures a chart once, and one in a hidden tab as 700 pixels wide.
  function fitCharts() {
    for (const plot of document.querySelectorAll(".js-plotly-plot")) {
      const wrong = plot.offsetWidth && Math.abs(plot._fullLayout?.width - plot.offsetWidth) > 1;
      if (wrong && !(plot.fitted > Date.now() - 1000)) window.dispatchEvent(new Event("resize"));
      plot.fitted = wrong ? (plot.fitted > Date.now() - 1000 ? plot.fitted : Date.now()) : 0;
    }
  }
  document.addEventListener("click", () => setTimeout(refresh, 100), true); // It may open a tab or a panel.

  let frame = 0;
  function refresh() {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      fitCharts();
      drawPlayheads();
      if ([...document.querySelectorAll("video")].some((video) => !video.paused)) refresh();
    });
  }

  for (const name of ["play", "seeking", "timeupdate", "loadedmetadata"]) {
    document.addEventListener(name, refresh, true);
  }
  window.addEventListener("resize", () => setTimeout(refresh, 300));
  new MutationObserver(() => {
    followMarks();
    for (const video of document.querySelectorAll("video")) {
      if (!video.paused && !video.offsetParent) video.pause(); // Its tab was left.
    }
    refresh();
  }).observe(document.documentElement, {
    subtree: true,
    childList: true,
    attributeFilter: ["data-move", "data-follow", "data-reveal", "src", "aria-selected"],
  });
})();
