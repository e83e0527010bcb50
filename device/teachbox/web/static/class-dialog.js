// Renaming, merging and forgetting one class.

import { send, watcher } from "./api.js";
import { byId, count } from "./dom.js";
import { pickFiles, teachFiles } from "./files.js";
import { openGallery } from "./gallery.js";
import { say } from "./notices.js";

const form = byId("rename");
const name = form.elements.to;
const find = (wanted) => watcher.classes.find((each) => each.label === wanted);
let label;

export function editClass(chosen) {
  label = byId("class-title").textContent = name.value = chosen;
  byId("background").checked = find(label).background;
  name.oninput();
  byId("class-dialog").showModal();
}

const merges = (to) => to !== label && find(to) !== undefined;
const typed = () => name.value.normalize().replace(/\s+/g, " ").trim();

name.oninput = () => {
  form.querySelector("button").textContent = merges(typed()) ? "Merge" : "Rename";
};

form.onsubmit = async (event) => {
  event.preventDefault();
  byId("class-dialog").close();
  const to = typed();
  if (to === label) return;
  const done = merges(to) ? `Merged “${label}” into “${to}”.` : `Renamed “${label}” to “${to}”.`;
  await send("POST", "classes/rename", { label, to });
  say(done);
};

byId("background").onchange = ({ target }) =>
  send("POST", "classes/background", { label, background: target.checked });

byId("teach-files").onclick = async () => {
  const files = await pickFiles({ multiple: true });
  await teachFiles(files.map((file) => ({ label, file, path: file.name })));
};

byId("see-examples").onclick = () => openGallery(label);

byId("forget-class").onclick = async () => {
  const { examples } = await send("POST", "classes/forget", { label });
  const its = examples ? ` and its ${count(examples, "example")}` : "";
  say(`Forgot “${label}”${its}. Undo takes that back.`);
};
