// What the forms and buttons of a page's content do. The templates name it in data attributes.
import { byId, tell } from "./banners.js";
import { load } from "./content.js";
import { ask } from "./session.js";

const TYPING = 300; // milliseconds without a key, after which a search begins
const busy = new Set();
let typing;

// A second click does nothing until the first has been answered. A disabled button would lose the focus.
export async function act(element, action) {
  if (busy.has(element)) return;
  busy.add(element);
  document.body.classList.add("working");
  tell();
  try {
    await action();
  } catch (error) {
    tell({ problem: error.message });
  } finally {
    busy.delete(element);
    document.body.classList.toggle("working", busy.size > 0);
  }
}

const filledIn = (form) => [...new FormData(form)].filter(([, value]) => value.trim());

async function fields(form) {
  const { memory, time, ...rest } = Object.fromEntries(filledIn(form));
  for (const name in rest) if (form.elements[name].type === "number") rest[name] = Number(rest[name]);
  const typed = new URLSearchParams({ memory: memory ?? "", time: time ?? "" });
  return { ...rest, ...((memory || time) && (await ask("GET", `/view/needs?${typed}`))) };
}

async function post(form) {
  const { post: address, done } = form.dataset;
  form.closest("dialog")?.close();
  const { id, notes } = await ask("POST", address, { body: await fields(form) });
  if (form.id === "notebook") {
    sessionStorage.setItem("notes", notes.join("\n"));
    return location.assign(`/jobs/${id}/notebook`);
  }
  tell({ notice: notes.join("\n") || done });
  await load();
  if (document.activeElement === document.body) byId("content").focus({ preventScroll: true }); // its button has gone
}

function filter(form) {
  clearTimeout(typing);
  history.replaceState(null, "", `?${new URLSearchParams(filledIn(form))}`);
  load();
}

async function download({ download: address, file }) {
  const href = URL.createObjectURL(await ask("GET", address, { as: "blob" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

byId("content").addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "filters") filter(event.target);
  else act(event.target, () => post(event.target));
});

byId("content").addEventListener("input", ({ target }) => {
  if (target.form?.id !== "filters") return;
  clearTimeout(typing);
  typing = setTimeout(filter, target.type === "search" ? TYPING : 0, target.form);
});

byId("content").addEventListener("click", ({ target }) => {
  if ("opens" in target.dataset) byId(target.dataset.opens).showModal();
  if ("closes" in target.dataset) target.closest("dialog").close();
  if ("download" in target.dataset) act(target, () => download(target.dataset));
});
