// Draws over a player: where the words match, and the box that is being dragged round a thing.
(() => {
  const page = window.ddmVtg;
  const CONTROLS = 64; // Pixels at the foot of a player, which belong to the browser's own controls.
  const LEAST_DRAG = 12; // Pixels. A shorter one is a click, which plays or pauses.

  // Where the picture lies in a player's box, which may have bars beside it.
  function pictureIn(video) {
    const { left, top, width, height } = video.getBoundingClientRect();
    const zoom = Math.min(width / video.videoWidth, height / video.videoHeight);
    const [w, h] = [video.videoWidth * zoom, video.videoHeight * zoom];
    return { x: (width - w) / 2, y: (height - h) / 2, w, h, left, top };
  }

  // The files are those of `MatchMap.to_json`. Each is fetched once, and kept while the page names it.
  const maps = new Map();
  function mapAt(address) {
    if (!maps.has(address)) {
      maps.set(address, null);
      const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
      fetch(address)
        .then((reply) => reply.json())
        .then((map) => {
          for (const name of ["strengths", "pictures", "palette"]) map[name] = bytes(map[name]);
          maps.set(address, map);
        })
        .then(page.refresh, () => {});
    }
    return maps.get(address);
  }

  const cells = document.createElement("canvas");
  function paintMap(pen, map, time, { x, y, w, h }) {
    const size = map.grid ** 2;
    const clip = Math.min(Math.floor(time / map.step), map.strengths.length / size - 1);
    const image = new ImageData(map.grid, map.grid);
    map.strengths.subarray(clip * size, (clip + 1) * size).forEach((strength, cell) => {
      image.data.set(map.palette.subarray(4 * strength, 4 * strength + 4), 4 * cell);
    });
    cells.width = cells.height = map.grid;
    cells.getContext("2d").putImageData(image, 0, 0);
    const [left, top, right, bottom] = [...map.pictures.slice(4 * clip, 4 * clip + 4)].map((edge) => edge / 255);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(cells, x + left * w, y + top * h, (right - left) * w, (bottom - top) * h);
  }

  function paintBox(pen, [left, top, right, bottom], { x, y, w, h }) {
    const box = [x + left * w, y + top * h, (right - left) * w, (bottom - top) * h];
    pen.fillStyle = "rgba(0, 0, 0, 0.45)";
    pen.fillRect(x, y, w, h);
    pen.clearRect(...box);
    [pen.strokeStyle, pen.lineWidth] = ["#ffb000", 2];
    pen.strokeRect(...box);
  }

  let drag = null;
  page.redraws.push(() => {
    const named = page.all("[data-map]");
    for (const address of maps.keys()) {
      if (!named.some((each) => each.dataset.map === address)) maps.delete(address);
    }
    for (const canvas of page.all(".stage canvas")) {
      const video = canvas.previousElementSibling;
      const address = named.find((each) => page.playerOf(each) === video)?.dataset.map;
      const [map, box] = [address && mapAt(address), drag?.video === video && drag.box];
      if (!video.offsetWidth || !video.videoWidth || !(map || box)) {
        if (canvas.width) canvas.width = 0;
        continue;
      }
      [canvas.width, canvas.height] = [video.offsetWidth, video.offsetHeight];
      if (box) paintBox(canvas.getContext("2d"), box, pictureIn(video));
      else paintMap(canvas.getContext("2d"), map, video.currentTime, pictureIn(video));
    }
  });

  // A mouse can drag on the paused picture at any time. A finger would scroll, so it first presses the button.
  const player = () => document.querySelector("#player video");
  const arm = (isArmed) => document.body.classList.toggle("boxing", isArmed);
  document.addEventListener("click", (event) => {
    const wanted = event.target.closest?.("[data-box]")?.dataset.box;
    if (!wanted || !player()) return;
    player().pause();
    arm(wanted === "begin");
    if (wanted === "whole") page.act("box", player().currentTime);
    if (wanted === "begin") player().scrollIntoView({ block: "nearest", behavior: page.scrolling });
    document.querySelector(`[data-box=${wanted === "begin" ? "whole" : "begin"}]`).focus({ preventScroll: true });
  });
  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    drag = null;
    arm(false);
    page.refresh();
  });
  document.addEventListener("play", () => arm(false), true);

  function shareAt({ clientX, clientY }, video) {
    const { x, y, w, h, left, top } = pictureIn(video);
    return [(clientX - left - x) / w, (clientY - top - y) / h].map((share) => Math.min(Math.max(share, 0), 1));
  }

  document.addEventListener("pointerdown", (event) => {
    const [video, isArmed] = [player(), document.body.classList.contains("boxing")];
    drag = null;
    if (!event.target.closest?.("#player .stage") || !video.paused || !video.videoWidth || event.button) return;
    const isOnControls = event.clientY > video.getBoundingClientRect().bottom - CONTROLS;
    if (!isArmed && (event.pointerType === "touch" || isOnControls || document.fullscreenElement)) return;
    drag = { video, from: shareAt(event, video), x: event.clientX, y: event.clientY, box: null };
  }, true);

  document.addEventListener("pointermove", (event) => {
    if (!drag || (!drag.box && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < LEAST_DRAG)) return;
    const [[a, b], [c, d]] = [drag.from, shareAt(event, drag.video)];
    drag.box = [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)];
    page.refresh();
  }, true);

  document.addEventListener("pointerup", () => {
    if (drag?.box) {
      page.act("box", drag.video.currentTime, ...drag.box);
      arm(false);
      // The click that ends the drag would start the player.
      const swallow = (event) => event.preventDefault();
      document.addEventListener("click", swallow, true);
      setTimeout(() => document.removeEventListener("click", swallow, true));
    }
    drag = null;
    page.refresh();
  }, true);
})();
