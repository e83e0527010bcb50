// The large picture of an example or moment in a dialog; for a sound, also a player that starts.

import { request, url } from "./api.js";
import { fromTemplate, setPicture } from "./dom.js";
import { isSound } from "./state.js";

/** Adds it to the dialog's body, and returns its parts. */
export function showExhibit(dialog, path, alt) {
  const parts = fromTemplate("exhibit");
  parts.picture.alt = alt;
  setPicture(parts.picture, url(`${path}/${isSound() ? "picture" : "media"}`));
  dialog.body.prepend(parts.root);
  if (isSound()) play(parts.player, path, dialog.signal);
  return parts;
}

// From a blob, since Safari streams only from servers that answer range requests.
async function play(player, path, signal) {
  const clip = await (await request(url(`${path}/media`))).blob();
  if (signal.aborted) return;
  Object.assign(player, { src: URL.createObjectURL(clip), hidden: false });
  signal.addEventListener("abort", () => URL.revokeObjectURL(player.src));
  await player.play().catch(() => {}); // if autoplay is barred, the button works
}
