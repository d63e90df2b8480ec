// Every page works without this. It adds relative times, busy buttons and the live view.

const REFRESH_MS = 2000;
const UNITS = { year: 31536e6, month: 2592e6, day: 864e5, hour: 36e5, minute: 6e4 };
const relative = new Intl.RelativeTimeFormat("en");

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const ms = new Date(time.dateTime) - Date.now();
    const unit = Object.keys(UNITS).find((name) => Math.abs(ms) >= UNITS[name] * 0.99);
    const near = ms > 0 && time.closest(".due") ? "within a minute" : "just now";
    time.textContent = unit ? relative.format(Math.round(ms / UNITS[unit]), unit) : near;
  }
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
  const response = await fetch("./", { signal: AbortSignal.timeout(5 * REFRESH_MS) });
  if (response.status === 401) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of regions) {
    // A card does not move away from under the pointer or the keyboard.
    const pointed = matchMedia("(hover: hover)").matches && region.querySelector(".card:hover");
    if (!pointed && !region.querySelector(":focus-visible, .busy")) {
      update(region, page.getElementById(region.id));
    }
  }
  showTimes();
}

async function stayLive(regions) {
  const [pause, offline, state] = ["pause", "offline", "state"].map((id) => document.getElementById(id));
  let paused = false;
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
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

const regions = document.querySelectorAll("[data-live]");
for (const child of document.querySelectorAll("[data-live] > *")) sent.set(child, child.outerHTML);
showTimes();
if (regions.length) stayLive(regions);
