// A few words on what has just happened. They lie over the picture, clear of the teach buttons.

import { byId, setText } from "./dom.js";
import { state, watch } from "./state.js";

const notices = byId("notices");
const home = notices.parentElement;
let fading;

function show(id, text, seconds) {
  clearNotice();
  byId(id).textContent = text;
  if (seconds) fading = setTimeout(clearNotice, seconds * 1000);
}

export function clearNotice() {
  clearTimeout(fading);
  for (const id of ["problem", "notice"]) byId(id).textContent = "";
}

/** All that is outside the top dialog is dimmed, and hidden from screen readers. */
export function keepNoticesInView() {
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? home).append(notices);
  drawOutage();
}

// The page itself says this in place of the picture, which a dialog covers.
function drawOutage() {
  const { headline, reason } = state.failure ?? {};
  const isCovered = notices.parentElement !== home;
  setText(byId("outage"), headline && isCovered ? `${headline}. ${reason}` : "");
}

watch(["failure"], drawOutage);

export const say = (text) => show("notice", text, 4 + text.length / 20);
export const sayMeanwhile = (text) => show("notice", text);
export const complain = (text) => show("problem", text, 6 + text.length / 20);

notices.onclick = clearNotice;

// Every action is an async function, so this is the one place where a failure is reported.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason.message);
});
