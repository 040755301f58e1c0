// Make what is on the page like new content, and leave alone what the visitor is using.
// An element with an id is matched by that id, and any other by its place.

const isAtEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 8;

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

// New output would push away the lines that are being read.
const isBeingRead = (output) => [...output.querySelectorAll("[data-follows]")].some((box) => box.matches(".held-back") || isSelected(box));

const isInUse = (node) => node.contains(document.activeElement) || isSelected(node) || node.matches?.("[data-mark]");

function updateAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  // What was typed into a field is not an attribute, so it stays.
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

function updateNode(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data && !isSelected(old)) old.data = fresh.data;
  } else if (!(old.open || "unchanged" in fresh.dataset || ("mark" in old.dataset && isBeingRead(old)))) {
    updateAttributes(old, fresh);
    if (!("plot" in old.dataset)) updateChildren(old, fresh);
    if ("follows" in old.dataset) old.scrollTop = old.scrollHeight;
  }
}

// The space between elements is matched by the element that follows it, so that it makes no element move.
const key = (node) => `${node.nodeName} ${node.id ?? node.nextElementSibling?.id ?? ""}`;

function updateChildren(parent, fresh) {
  const unused = Map.groupBy(parent.childNodes, key);
  const wanted = [...fresh.childNodes].map((node) => [unused.get(key(node))?.shift(), node]);
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const [old, node] of wanted) {
    // An element that is moved loses its focus, selection and scroll position, so the others move around it.
    if (old?.parentNode && isInUse(old)) {
      while (next !== old) {
        next = next.nextSibling;
        next.previousSibling.remove();
      }
    }
    if (old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
    if (old) updateNode(old, node);
    else for (const box of node.querySelectorAll?.("[data-follows]") ?? []) box.scrollTop = box.scrollHeight;
  }
}

function localTime(seconds) {
  const time = new Date(seconds * 1000);
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return time.toLocaleString([], { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
}

export function update(parent, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const time of template.content.querySelectorAll("time")) time.textContent = localTime(time.dataset.seconds);
  updateChildren(parent, template.content);
}

addEventListener("scroll", ({ target }) => {
  if (target.matches?.("[data-follows]")) target.classList.toggle("held-back", !isAtEnd(target));
}, true);
