// Every page works without this. It adds relative times, busy buttons, retries of pictures
// and the live view.

const REFRESH_MS = 2000;
const LONGEST_RETRY_MS = 30000;
const UNITS = { year: 31536e6, month: 2592e6, day: 864e5, hour: 36e5, minute: 6e4 };
const relative = new Intl.RelativeTimeFormat("en");

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const ms = new Date(time.dateTime) - Date.now();
    if (Number.isNaN(ms)) continue;
    const unit = Object.keys(UNITS).find((name) => Math.abs(ms) >= UNITS[name] * 0.99);
    const near = ms > 0 && time.closest(".due, .why") ? "within a minute" : "just now";
    time.textContent = unit ? relative.format(Math.round(ms / UNITS[unit]), unit) : near;
  }
}

// A picture that fails is asked for again, ever more slowly, for as long as it is on the page.
function retry(picture) {
  const frame = picture.closest(".frame");
  if (!frame) return;
  if (!frame.classList.contains("broken")) {
    frame.classList.add("broken");
    frame.append(Object.assign(document.createElement("span"), { textContent: "The picture did not load. Trying again…" }));
  }
  picture.waitMs = Math.min(2 * picture.waitMs || 1000, LONGEST_RETRY_MS);
  clearTimeout(picture.timer);
  picture.timer = setTimeout(() => picture.isConnected && (picture.src = picture.src), picture.waitMs);
}

function recover(picture) {
  const frame = picture.closest(".frame.broken");
  frame?.classList.remove("broken");
  frame?.querySelector("span").remove();
}

// A card does not move away from under the pointer or the keyboard.
function holder(region) {
  if (matchMedia("(hover: hover)").matches && region.querySelector(".card:hover")) return "the pointer";
  return region.querySelector(":focus-visible") ? "the keyboard" : null;
}

// What the worker sent for each element, before showTimes changed it.
const sent = new WeakMap();

// Elements that did not change stay in place, with their pictures and any selected text.
function update(region, fresh) {
  const old = new Map([...region.children].map((child) => [sent.get(child), child]));
  const wanted = [...fresh.children].map((child) => {
    const html = child.outerHTML;
    const kept = old.get(html) ?? child;
    old.delete(html);
    sent.set(kept, html);
    return kept;
  });
  for (const gone of old.values()) gone.remove();
  wanted.forEach((child, place) => {
    if (region.children[place] !== child) region.insertBefore(child, region.children[place] ?? null);
  });
}

async function refresh(regions) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(5 * REFRESH_MS) });
  if (response.status === 401) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of regions) {
    // The link to the next page must follow the last card that is shown.
    const held = holder(region) || (region.id === "pager" && holder(document.getElementById("cards")));
    if (!held) update(region, page.getElementById(region.id));
  }
  showTimes();
}

async function stayLive(regions) {
  const ids = ["pause", "offline", "state", "held", "cards"];
  const [pause, offline, state, held, cards] = ids.map((id) => document.getElementById(id));
  let paused = false;
  const sayIfHeld = () => {
    held.hidden = !(paused || holder(cards));
    held.textContent = paused ? "Paused" : `Paused under ${holder(cards)}`;
  };
  for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) {
    addEventListener(type, () => setTimeout(sayIfHeld));
  }
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
    sayIfHeld();
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (paused || document.hidden) continue;
    state.hidden = await refresh(regions).then(() => false, () => true);
    offline.hidden = !state.hidden;
  }
}

addEventListener("submit", ({ target, submitter }) => {
  if ("slow" in target.dataset) submitter?.classList.add("busy");
});
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll(".busy")) button.classList.remove("busy");
});

// Neither event bubbles, and a picture may have failed before this script ran.
document.addEventListener("error", ({ target }) => retry(target), true);
document.addEventListener("load", ({ target }) => recover(target), true);

const regions = document.querySelectorAll("[data-live]");
for (const child of document.querySelectorAll("[data-live] > *")) sent.set(child, child.outerHTML);
for (const picture of document.images) if (picture.complete && !picture.naturalWidth) retry(picture);
showTimes();
if (regions.length) stayLive(regions);
