// Taught examples and takes, wherever they are shown: their thumbnails, moving and forgetting.

import { Refusal, get, send, url } from "./api.js";
import { chooseClass } from "./chooser.js";
import { count, fromTemplate, named, setPicture, setText } from "./dom.js";
import { showExhibit } from "./exhibit.js";
import { say } from "./notices.js";
import { isSound } from "./state.js";

const noMedia = () => (isSound() ? "No clip" : "No picture");

/** A view for `keyedList`, of examples that have a `name` and perhaps a `caption`. */
export function makeThumbnail({ id }) {
  const { root, open, picture, missing, caption } = fromTemplate("thumbnail");

  function draw(example) {
    named(open, example.name);
    open.onclick = () => editExample(id, example.name);
    setPicture(picture, example.has_media && url(`examples/${id}/picture`));
    setText(missing, example.has_media ? "" : noMedia());
    setText(caption, example.caption ?? "");
  }

  return { root, draw };
}

function editExample(id, title) {
  const path = `examples/${id}`;
  let exhibit;
  edit(path, title, async (signal, dialog) => {
    const { label, has_media, likeliest } = await get(path, {}, signal);
    dialog.setTitle(`An example of “${label}”`);
    if (has_media) exhibit ??= showExhibit(dialog, path, title);
    else
      dialog.body.textContent = `${noMedia()} of it is on this device, but it counts as any other.`;
    return { likeliest, current: label };
  });
}

export function editTake({ id, label }) {
  const path = `takes/${id}`;
  edit(path, `A take of “${label}”`, async (signal) => {
    const [first] = await get(path, { label, limit: 1 }, signal);
    if (!first) throw new Refusal(`That take is no longer in “${label}”.`);
    const { likeliest } = await get(`examples/${first.id}`, {}, signal);
    return { likeliest, current: label };
  });
}

function edit(path, title, load) {
  chooseClass({
    title,
    question: "Move it to",
    load,
    onChoice: (target, { current }) => move(path, current, target),
    onForget: ({ current }) => forget(path, current),
  });
}

export async function move(path, from, target) {
  const { examples } = await send("PATCH", path, target, { label: from });
  say(`Moved ${count(examples, "example")} to “${target.label}”.`);
}

export async function forget(path, from) {
  const { examples } = await send("DELETE", path, undefined, { label: from });
  say(`Forgot ${count(examples, "example")}. Undo takes that back.`);
}
