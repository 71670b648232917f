// Ties timelines, moments and players together. Each works within its nearest `.scene`.
(() => {
  const page = window.ddmVtg;
  const { all, playerOf } = page;
  const INSET = 0.05; // Seconds past a moment's start, so that the player shows its first frame.
  const SNAP = 8; // Pixels.

  function seek(video, time) {
    if (video) video.currentTime = time; // Before the metadata has loaded, this sets where playback will start.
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

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-seek]");
    const plot = event.target.closest?.(".timeline .js-plotly-plot");
    if (button) {
      seek(playerOf(button), Number(button.dataset.seek) + INSET);
      playerOf(button)?.scrollIntoView({ block: "nearest", behavior: page.scrolling });
    } else if (plot && scale(plot)) {
      const time = timeAt(plot, event.clientX);
      seek(playerOf(plot), time);
      const pressed = plot.closest("#timeline") && plot.layout.meta.spans.find(([a, b]) => a <= time && time < b);
      if (pressed) page.act("choose", ...pressed);
    }
  }, true);

  // A line or a band that lies over a chart, from one time to another.
  function mark(plot, axis, className, start, end) {
    const element = plot.querySelector(`:scope > .${className}`) ?? plot.appendChild(document.createElement("div"));
    const x = (time) => Math.min(Math.max((time - axis.start) / axis.seconds, 0), 1) * axis.width;
    element.className = className;
    element.style.transform = `translateX(${axis.left - plot.getBoundingClientRect().left + x(start)}px)`;
    if (end) element.style.width = `${x(end) - x(start)}px`;
  }

  page.redraws.push(() => {
    for (const plot of all(".timeline .js-plotly-plot")) {
      const [video, axis] = [playerOf(plot), scale(plot)];
      if (!axis) continue;
      const chosen = plot.closest("#timeline") && document.querySelector("#moments [aria-current=true]");
      if (chosen) mark(plot, axis, "chosen-span", Number(chosen.dataset.seek), Number(chosen.dataset.end));
      if (video) mark(plot, axis, "playhead", video.currentTime);
    }
  });

  // A new request moves the player to the chosen moment. So does a new choice, unless the player is in it already.
  const lastMove = new WeakMap();
  page.redraws.push(() => {
    for (const marker of all("[data-move]")) {
      const video = playerOf(marker);
      if (!video) continue;
      const [start, end] = [Number(marker.dataset.start), Number(marker.dataset.end)];
      const [request, last] = [marker.dataset.move + video.getAttribute("src"), lastMove.get(video)];
      const isNewChoice = marker.dataset.follows === "true" && (last?.start !== start || last?.end !== end);
      if (last?.request === request && !isNewChoice) continue;
      lastMove.set(video, { request, start, end });
      if (last?.request !== request || video.currentTime < start || video.currentTime > end) seek(video, start + INSET);
      showChosenCard();
    }
  });

  // Only the list scrolls, and never the page.
  function showChosenCard() {
    const card = document.querySelector("#moments .card:has([aria-current=true])");
    if (!card) return;
    const [own, list] = [card, card.parentElement].map((element) => element.getBoundingClientRect());
    card.parentElement.scrollTop += Math.min(own.top - list.top, Math.max(own.bottom - list.bottom, 0));
  }

  // Plotly measures a chart once, and one in a hidden tab as 700 pixels wide.
  page.redraws.unshift(() => {
    for (const plot of all(".js-plotly-plot")) {
      const isWrong = plot.offsetWidth && Math.abs(plot._fullLayout?.width - plot.offsetWidth) > 1;
      if (!isWrong) {
        plot.fitted = 0;
      } else if (!(plot.fitted > Date.now() - 1000)) {
        plot.fitted = Date.now();
        dispatchEvent(new Event("resize"));
      }
    }
  });
})();
