// Fetch a page's content, and keep it fresh.
import { byId, sentence, setText } from "./banners.js";
import { openNotebook } from "./notebook.js";
import { drawPlots } from "./plots.js";
import { ask, Refusal } from "./session.js";
import { update } from "./update.js";

const PAUSE = 3000, LATE = 30_000, LOST = 120_000, AFTER_A_LIMIT = 60_000; // in milliseconds
const content = byId("content");
let me, loadedAt, latest, timer, isDue;

// Usage is counted in the browser's own hours and days.
function period(query) {
  const days = Math.min(3640, Math.max(1, parseInt(query.get("days")) || 7));
  const since = new Date();
  if (days === 1) since.setHours(since.getHours() - 23, 0, 0, 0);
  else since.setHours(-24 * (days - 1), 0, 0, 0);
  return { days, since: since.toISOString(), step: days === 1 ? 3600 : days <= 92 ? 86400 : 7 * 86400 };
}

function viewAddress() {
  const path = location.pathname.replace(/\/$/, ""), query = new URLSearchParams(location.search);
  return `/view${path}?${path === "/usage" ? new URLSearchParams(period(query)) : query}`;
}

function showVisitor(visitor) {
  me = visitor;
  for (const part of document.querySelectorAll("[data-signed-in]")) part.hidden = !me;
  byId("sign-out").hidden = !me || me.signed_in_by === "proxy";
  setText("user", me?.user ?? "");
  setText("pool-name", (document.title = me?.pool ?? "condorbox"));
}

function markStale(reason) {
  const since = loadedAt ? ` This is how it was at ${loadedAt.toLocaleString()}.` : "";
  setText("stale", reason ? `Not up to date: ${reason.replace(/\. Try again$/, "")}.${since} The page keeps trying.` : "");
  content.classList.toggle("stale", Boolean(reason));
}

// Returns the time until the next refresh, if one is needed.
async function fetchContent(options) {
  if (!me) showVisitor(await ask("GET", "/api/v1/me", { signal: options.signal }));
  if (!byId("opening")) {
    const headers = { ...options.headers, "X-Has-Output": byId("output")?.dataset.mark ?? "" };
    const html = await ask("GET", viewAddress(), { ...options, headers, as: "text" });
    options.signal.throwIfAborted();
    update(content, html);
    document.title = `${content.querySelector("h1").textContent} · ${me.pool}`;
    if (!loadedAt) byId(location.hash.slice(1))?.scrollIntoView();
    drawPlots();
  }
  if (byId("opening")) return openNotebook(byId("opening").dataset.notebook, options);
  return content.querySelector("[data-once]") ? undefined : PAUSE;
}

function showRefusal(message) {
  const [text, link] = [document.createElement("p"), document.createElement("a")];
  Object.assign(text, { className: "card narrow", role: "alert", id: "refusal" });
  text.append(sentence(message), Object.assign(link, { href: "/jobs", textContent: "See your jobs" }));
  content.replaceChildren(text);
}

// Each load ends the one before it, so a late answer never replaces a newer one.
export async function load({ isRefresh = false } = {}) {
  stop();
  const mine = (latest = new AbortController());
  const late = setTimeout(() => mine.signal.aborted || markStale("the pool is slow to answer"), LATE);
  let pause;
  try {
    const signal = AbortSignal.any([mine.signal, AbortSignal.timeout(LOST)]);
    pause = await fetchContent({ signal, headers: isRefresh ? { "X-Refresh": "1" } : {} });
    loadedAt = new Date();
    markStale();
  } catch (error) {
    if (mine.signal.aborted) return;
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401 || (error.status === 429 && !me)) {
      // The form says what "sign in first" would.
      dispatchEvent(new CustomEvent("signedout", { detail: error.message.startsWith("sign in") ? "" : error.message }));
    } else if ([400, 403, 404].includes(error.status) && !isRefresh) {
      markStale();
      showRefusal(error.message);
    } else {
      markStale(error.message);
      pause = error.status === 429 ? AFTER_A_LIMIT : PAUSE;
    }
  } finally {
    clearTimeout(late);
  }
  if (pause && !mine.signal.aborted) timer = setTimeout(() => (isDue = document.hidden) || load({ isRefresh: true }), pause);
}

function stop() {
  latest?.abort();
  clearTimeout(timer);
  isDue = false;
}

// Leave nothing of the last visitor's on the page.
export function clear() {
  stop();
  loadedAt = undefined;
  content.replaceChildren();
  showVisitor();
  markStale();
  drawPlots();
}

document.addEventListener("visibilitychange", () => isDue && !document.hidden && load());
