// Signing in and out, and the start of every page.
import { act } from "./actions.js";
import { byId, tell } from "./banners.js";
import { clear, load } from "./content.js";
import { KEY, signIn, signOut } from "./session.js";

const form = byId("sign-in");

function begin() {
  clear();
  form.hidden = true;
  form.reset();
  load();
}

function showSignIn() {
  clear();
  form.hidden = false;
  byId("token").focus();
}

// Returns whether the address had a sign-in link's code. A bad link leaves the session that this browser has.
async function useLink() {
  const link = location.hash;
  if (!link.startsWith("#sign-in=")) return false;
  history.replaceState(null, "", location.pathname + location.search);
  await act(link, () => signIn(link));
  return true;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  act(form, () => signIn(byId("token").value).then(begin));
});

byId("sign-out").addEventListener("click", async () => {
  clear();
  try {
    await signOut();
    tell({ notice: "you are signed out" });
  } catch ({ status }) {
    tell(status === 401 ? {} : { problem: "this browser is signed out, but the pool could not be told. A notebook that you opened here may still open" });
  }
  showSignIn();
});

addEventListener("signedout", ({ detail }) => {
  if (detail) tell({ problem: detail });
  showSignIn();
});
addEventListener("hashchange", async () => (await useLink()) && begin());
addEventListener("storage", ({ key }) => (key === KEY || key === null) && begin()); // another tab has signed in or out
addEventListener("pageshow", ({ persisted }) => persisted && begin());

for (const link of document.querySelectorAll("header nav a")) {
  if (link.pathname.split("/")[1] === location.pathname.split("/")[1]) link.setAttribute("aria-current", "page");
}
tell({ notice: sessionStorage.getItem("notes") ?? "" }); // from the page before
sessionStorage.removeItem("notes");
await useLink();
begin();
