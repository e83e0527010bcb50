// Renaming, merging and forgetting one class.

import { isSound, send, watcher } from "./api.js";
import { byId, count } from "./dom.js";
import { pickFiles, teachFiles } from "./files.js";
import { openGallery } from "./gallery.js";
import { say } from "./notices.js";

const KINDS = ["background", "inspected"]; // a class has at most one
const form = byId("rename");
const name = form.elements.to;
const find = (wanted) => watcher.classes.find((each) => each.label === wanted);
let label;

export function editClass(chosen) {
  label = byId("class-title").textContent = name.value = chosen;
  for (const kind of KINDS) byId(kind).checked = find(label)[kind];
  byId("inspected").parentElement.hidden = isSound;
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

for (const kind of KINDS) {
  byId(kind).onchange = async ({ target }) => {
    try {
      const now = await send("POST", `classes/${kind}`, { label, [kind]: target.checked });
      for (const each of KINDS) byId(each).checked = Boolean(now[each]);
    } catch (error) {
      target.checked = !target.checked;
      throw error;
    }
  };
}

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
