// Wait for a notebook, and go there. It has an origin of its own, so its scripts cannot read this origin's session.
import { byId, sentence, setText } from "./banners.js";
import { ask } from "./session.js";

const STATES = { waiting: "Waiting for a worker", starting: "JupyterLab is starting", ready: "Opening JupyterLab", ended: "This notebook has ended" };
const EAGER = 30_000; // for so many milliseconds someone is surely watching, so a question does not wait its turn

function nextPort() {
  const port = Number(location.port || (location.protocol === "https:" ? 443 : 80));
  return `${location.protocol}//${location.hostname}:${port + 1}`;
}

// Returns the time until it should be called again, if it should.
export async function openNotebook(address, { signal, headers }) {
  const isEager = performance.now() < EAGER;
  const { state, message, idle_seconds } = await ask("GET", address, { signal, headers: isEager ? {} : headers });
  const idle = idle_seconds < 120 ? `${idle_seconds} seconds` : `${Math.round(idle_seconds / 60)} minutes`;
  setText("notebook-state", STATES[state]);
  setText("notebook-message", sentence(message ?? ""));
  setText("notebook-idle", state === "ended" ? "" : `It opens here when it is ready, and ends when it has been idle for ${idle}.`);
  byId("another").hidden = state !== "ended";
  byId("opening").querySelector("progress").hidden = state === "ended";
  if (state === "ready") {
    const { origin, path } = await ask("POST", `${address}/link`, { signal });
    location.replace((origin ?? nextPort()) + path);
  } else if (state !== "ended") {
    return isEager ? 1000 : 3000;
  }
}
