// Keeps the key to this tab's visit, and has the page drawn again whenever the server's state has changed.
(() => {
  const [BUSY, IDLE, HIDDEN, PATIENCE] = [120, 2000, 15000, 5000]; // Milliseconds.
  const NAME = "ddm-vtg-visit";

  // Where third-party cookies are blocked, a Space's iframe has no storage. A window's name outlasts a reload of
  // the iframe, and a partitioned cookie, kept for a few seconds, carries the key over a reload of the page round it.
  function stored(value) {
    try {
      return value ? sessionStorage.setItem(NAME, value) : (sessionStorage.getItem(NAME) ?? "");
    } catch {
      if (!value) return `${window.name}; ${document.cookie}`.match(`${NAME}=(\\w+ \\w+)`)?.[1] ?? "";
      window.name = `${NAME}=${value}`;
      document.cookie = `${window.name}; Max-Age=${value.endsWith("left") ? 30 : 0}; SameSite=None; Secure; Partitioned`;
    }
  }

  // A duplicated tab inherits the storage of one that is still open, and must not share its visit. So each tab
  // holds a lock on its key. Plain HTTP from another machine has no locks: there, a mark in the storage stands in.
  const [earlier, mark] = stored().split(" ");
  const fresh = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, "0")).join("");
  let [key, claimed] = [earlier || fresh(), false];

  function isOurs() {
    const reloaded = document.wasDiscarded || performance.getEntriesByType("navigation")[0]?.type === "reload";
    const unmarked = mark !== "open" || reloaded;
    if (!navigator.locks) return unmarked;
    return new Promise((answer) => {
      // The page before this one may take any time to let go, so a key that is known to be ours does not wait.
      if (unmarked) answer(true);
      const hold = (lock) => (lock ? new Promise(() => answer(true)) : answer(false));
      navigator.locks.request(key, { ifAvailable: !unmarked }, hold).catch(() => answer(false));
    });
  }

  (async () => {
    if (!(await isOurs())) {
      key = fresh();
      await isOurs();
    }
    claimed = true;
    stored(`${key} open`);
    addEventListener("pagehide", () => stored(`${key} left`));
    addEventListener("pageshow", () => stored(`${key} open`));
  })();

  const drawn = () => document.querySelector("#drawn i")?.dataset ?? {};
  let [stamp, eagerUntil, due, drawing] = [0, 0, 0, null];

  async function pulse() {
    const button = document.querySelector("#draw");
    if (!button || !claimed) return BUSY;
    if (drawing && drawing.from === drawn().version && Date.now() < drawing.until) return 30;
    drawing = null;
    const reply = await fetch(new URL("pulse", location.href), { headers: { "x-visit": key }, signal: AbortSignal.timeout(PATIENCE) });
    const { version, busy, settling } = await reply.json();
    if (version !== drawn().version && !settling) {
      drawing = { from: drawn().version, until: Date.now() + PATIENCE };
      button.click();
      return 30;
    }
    if (document.hidden) return busy ? IDLE : HIDDEN;
    return settling || Date.now() < eagerUntil ? BUSY : busy ? 3 * BUSY : IDLE;
  }

  (async () => {
    for (;;) {
      if (Date.now() >= due) due = Date.now() + (await pulse().catch(() => IDLE / 2));
      await new Promise((wake) => setTimeout(wake, 30));
    }
  })();
  for (const name of ["online", "visibilitychange"]) addEventListener(name, () => (due = 0), true);

  window.ddmVtg = {
    ticket() {
      [stamp, eagerUntil, due] = [Math.max(stamp + 1, Date.now()), Date.now() + IDLE, Date.now() + 30];
      return claimed ? `${key} ${stamp}` : "";
    },
    key: () => claimed && key,
    shown: () => [key, drawn().shown ?? ""],
  };
})();
