// Requests to the pool. The session is kept in this origin's storage, and sent as a token.
export const KEY = "condorbox.session";

// The status is 0 if the pool did not answer.
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// Returns the answer as `as` says: json, text or blob.
export async function ask(method, path, { body, headers, signal, as = "json", secret = localStorage.getItem(KEY) } = {}) {
  headers = { ...headers, ...(secret && { Authorization: `Bearer ${secret}` }), ...(body && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(path, { method, headers, signal, body: JSON.stringify(body), redirect: "error" });
    if (response.ok) return await response[as]();
  } catch {
    throw new Refusal(0, "the pool does not answer");
  }
  const { error } = await response.json().catch(() => ({}));
  if (response.status === 401 && secret === localStorage.getItem(KEY)) localStorage.removeItem(KEY);
  throw new Refusal(response.status, error ?? `the pool's address answers with status ${response.status}`);
}

// With a token, a link or a link's code. A terminal or a mail may have broken it into lines.
export async function signIn(pasted) {
  const secret = pasted.replace(/\s/g, "").split("#sign-in=").pop();
  if (!/^[!-~]{1,2048}$/.test(secret)) throw new Refusal(401, "that is no token. Copy all of it, and nothing else");
  localStorage.setItem(KEY, (await ask("POST", "/api/v1/session", { secret })).secret);
}

// This browser forgets the session even if the pool cannot be told.
export async function signOut() {
  const secret = localStorage.getItem(KEY);
  localStorage.removeItem(KEY);
  await ask("DELETE", "/api/v1/session", { secret });
}
