// The Piece tab's player, which plays each pick from its own video, and the bar on which a pick's edges move.
(() => {
  const page = window.ddmVtg;
  const SETTLING = 250; // Milliseconds. Arrow keys move an edge many times before the server is told.
  const player = () => document.querySelector("#piece-player video");
  const picks = () => page.all("#picks [data-pick]");
  const chosen = () => document.querySelector("#picks [aria-current=true]");
  const firstOf = (pick) => Number(pick.dataset.first);
  const lastOf = (pick) => Number(pick.dataset.last);

  function show(pick, time) {
    const [video, source] = [player(), pick?.dataset.source];
    if (!source) {
      video.removeAttribute("src");
      video.load();
      return;
    }
    if (video.getAttribute("src") !== source) video.src = source;
    video.currentTime = time;
  }

  // While the piece plays through, this is the id of the pick that is playing.
  let playing = null;
  function play(pick) {
    playing = pick?.dataset.pick ?? null;
    if (!pick) return player().pause();
    show(pick, firstOf(pick));
    player().play().catch(() => {});
  }

  function playNext() {
    const playable = picks().filter((pick) => pick.dataset.source);
    play(playable[playable.findIndex((pick) => pick.dataset.pick === playing) + 1]);
  }

  document.addEventListener("click", ({ target }) => {
    if (target.closest?.("[data-see-piece]")) {
      page.all("#tabs [role=tab]").find((tab) => tab.textContent.includes("Piece"))?.click();
    } else if (target.closest?.("[data-play]")) {
      if (playing) play(null);
      else playNext();
      player().scrollIntoView({ block: "nearest", behavior: page.scrolling });
    } else if (target.closest?.("#picks [data-pick]")) {
      play(null);
      show(target.closest("[data-pick]"), firstOf(target.closest("[data-pick]")));
      player().scrollIntoView({ block: "nearest", behavior: page.scrolling });
    }
  });
  document.addEventListener("ended", ({ target }) => target === player() && playing && playNext(), true);

  // The player shows the chosen pick's first frame, or the edge of it that has just moved.
  let shown = {};
  function followChoice() {
    const now = { ...chosen()?.dataset };
    if (playing || ["pick", "source", "first", "last"].every((name) => now[name] === shown[name])) return;
    const hasEndMoved = now.pick === shown.pick && now.first === shown.first && now.last !== shown.last;
    show(chosen(), Number(hasEndMoved ? now.last : now.first));
    shown = now;
  }

  page.redraws.push(() => {
    const video = player();
    if (!video) return;
    const current = picks().find((pick) => pick.dataset.pick === playing);
    if (!current) playing = null;
    else if (!video.seeking && video.readyState && video.currentTime >= lastOf(current)) playNext();
    followChoice();
    for (const pick of picks()) pick.classList.toggle("playing", pick.dataset.pick === playing);
    const [button, label] = [document.querySelector("[data-play]"), playing ? "Stop" : "Play it through"];
    if (button && button.textContent !== label) button.textContent = label;

    const bar = document.querySelector("#edges .trim");
    for (const slider of bar ? page.all("input", bar) : []) {
      bar.style.setProperty(`--${slider.dataset.side}`, (slider.value - slider.min) / (slider.max - slider.min));
    }
  });

  const timers = {};
  document.addEventListener("input", ({ target }) => {
    const bar = target.closest?.(".trim");
    if (!bar) return;
    const [[start, end], isStart] = [page.all("input", bar), target.dataset.side === "start"];
    if (Number(start.value) >= Number(end.value)) target.value = isStart ? end.value - 1 : Number(start.value) + 1;
    play(null);
    show(chosen(), (Number(target.value) + (isStart ? 0.5 : -0.5)) / bar.dataset.rate);
  });
  document.addEventListener("change", ({ target }) => {
    const bar = target.closest?.(".trim");
    if (!bar) return;
    const values = [bar.dataset.pick, target.dataset.side, Number(target.value)];
    clearTimeout(timers[target.dataset.side]);
    if (isKeyed) timers[target.dataset.side] = setTimeout(() => page.act("set-edge", ...values), SETTLING);
    else page.act("set-edge", ...values);
  });
  let isKeyed = false;
  document.addEventListener("keydown", () => (isKeyed = true), true);
  document.addEventListener("pointerdown", () => (isKeyed = false), true);
})();
