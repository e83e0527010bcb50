// Renaming, merging and forgetting one class.

import { send } from "./api.js";
import { openDialog } from "./dialogs.js";
import { count } from "./dom.js";
import { pickFiles, teachAs } from "./files.js";
import { openGallery } from "./gallery.js";
import { sortedClasses, tidy, withTypedClass } from "./labels.js";
import { say } from "./notices.js";
import { findClass, isSound, watch } from "./state.js";

const KINDS = ["background", "inspected"]; // a class has at most one

export function editClass(label) {
  const dialog = openDialog("class-dialog", label);

  function draw() {
    const present = findClass(label);
    if (!present) {
      dialog.close();
      return say(`There is no class “${label}” any more.`);
    }
    for (const kind of KINDS) dialog[kind].checked = present[kind];
    dialog.inspected.parentElement.hidden = isSound();
    dialog.labels.replaceChildren(...sortedClasses().map((each) => new Option(each.label)));
    drawVerb();
  }

  function drawVerb() {
    const to = tidy(dialog.name.value);
    dialog.verb.textContent = to !== label && findClass(to) ? "Merge" : "Rename";
  }

  dialog.name.value = label;
  dialog.name.oninput = drawVerb;
  dialog.rename.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    return withTypedClass(dialog.name.value, (to) => rename(label, to), { renaming: label });
  };
  for (const kind of KINDS) {
    dialog[kind].onclick = (event) => {
      event.preventDefault(); // the box follows the device, not the finger
      return send("POST", `classes/${kind}`, { label, [kind]: event.target.checked });
    };
  }
  dialog.files.onclick = async () =>
    teachAs({ label, create: false }, await pickFiles({ multiple: true }));
  dialog.examples.onclick = () => openGallery(label);
  dialog.forget.onclick = () => forget(label);
  watch(["classes"], draw, dialog.signal);
}

async function rename(label, { label: to, create }) {
  if (to === label) return;
  await send("POST", "classes/rename", { label, to });
  say(create ? `Renamed “${label}” to “${to}”.` : `Merged “${label}” into “${to}”.`);
}

async function forget(label) {
  const { examples } = await send("POST", "classes/forget", { label });
  const its = examples ? ` and its ${count(examples, "example")}` : "";
  say(`Forgot “${label}”${its}. Undo takes that back.`);
}
