// The lines above a page's content. An empty one is not shown.
export const byId = (id) => document.getElementById(id);

// The pool's messages are written to follow "condorbox: ".
export const sentence = (text) =>
  text && text.replace(/^(?:the|this|that|there|it|its|you|your|no|a|job|task|too)\b/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/(?<!: .*|[.?])$/, ".");

// A screen reader would repeat a line that is set again.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function tell({ problem = "", notice = "" } = {}) {
  setText("problem", sentence(problem));
  setText("notice", sentence(notice));
}
