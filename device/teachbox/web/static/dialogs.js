// Dialogs are made when they open and dropped when they close, so none holds anything stale.

import { element, fromTemplate, named, setText } from "./dom.js";
import { clearNotice, keepNoticesInView } from "./notices.js";

/** Returns the template's parts, with `setTitle`, `close` and a `signal` of its closing. */
export function openDialog(template, title) {
  const { root: dialog, heading } = fromTemplate("dialog");
  const parts = fromTemplate(template);
  const closing = new AbortController();

  function setTitle(text) {
    setText(heading, text);
    named(dialog, text);
  }

  function close() {
    dialog.close();
    keepNoticesInView();
    dialog.remove();
    closing.abort();
  }

  // In the capturing phase, so that focus is back on the page before a button acts.
  const closeIfAsked = ({ target }) => target.closest("[data-close]") && close();
  dialog.addEventListener("click", closeIfAsked, { capture: true });
  dialog.onclose = close;
  setTitle(title);
  dialog.append(parts.root);
  document.body.append(dialog);
  dialog.showModal();
  clearNotice();
  keepNoticesInView();
  return { ...parts, setTitle, close, signal: closing.signal };
}

/** Each answer is `{ text, className?, onclick }`. Closing the dialog is no answer. */
export function ask({ title, text = "", items = [], answers = [] }) {
  const dialog = openDialog("question", title);
  const button = ({ text, ...properties }) => element("button", properties, text);
  dialog.text.textContent = text;
  dialog.items.append(...items.map((item) => element("li", {}, item)));
  dialog.answers.append(...answers.map(button));
  for (const each of dialog.answers.children) each.dataset.close = "";
  return dialog;
}
