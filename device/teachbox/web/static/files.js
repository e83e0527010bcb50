// Files, folders and archives, dropped or picked, and which classes they are for.

import { send, upload } from "./api.js";
import { chooseClass } from "./chooser.js";
import { ask } from "./dialogs.js";
import { byId, count, element } from "./dom.js";
import { twinOf } from "./labels.js";
import { sayMeanwhile } from "./notices.js";
import { findClass, until } from "./state.js";
import { fits, teachArchive, teachFiles, tooLarge } from "./upload.js";

let target = null;

/** Gives each as `{ file, path }`. If the picker is cancelled it never returns, so nothing follows. */
export async function pickFiles(options) {
  const input = element("input", { type: "file", id: "picker", hidden: true, ...options });
  // iOS throws away an input that is outside the document while its picker is open.
  byId("picker")?.remove();
  document.body.append(input);
  await new Promise((picked) => {
    input.onchange = () => (input.files.length || input.webkitdirectory) && picked();
    input.click();
  });
  await until("online"); // a phone hides the page behind its picker
  return [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  aimAt(event.target.closest(".class") ?? document.body);
});
addEventListener("dragleave", () => aimAt(null));
addEventListener("drop", async (event) => {
  const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  if (items.length === 0) return;
  event.preventDefault();
  aimAt(null);
  const label = event.target.closest(".class")?.dataset.label;
  const found = (await Promise.all(items.map(filesOfItem))).flat();
  await (label ? teachAs({ label, create: false }, found) : teachByLayout(found));
});

function aimAt(next) {
  target?.classList.remove("drop-target");
  next?.classList.add("drop-target");
  target = next;
}

function filesOfItem(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesWithin(entry) : { file, path: file.name };
}

async function filesWithin(entry) {
  if (entry.isFile) {
    const file = await new Promise((done, fail) => entry.file(done, fail));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const some = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (some.length === 0) return found;
    found.push(...(await Promise.all(some.map(filesWithin))).flat());
  }
}

export function teachAs({ label, create }, found) {
  if (create || findClass(label)) return teachFiles(found.map((each) => ({ ...each, label })));
  askForClass(found, `There is no class “${label}” any more. Teach as`);
}

function askForClass(found, question = "Teach as") {
  const onChoice = (chosen) => teachAs(chosen, found);
  chooseClass({ title: count(found.length, "file"), question, onChoice });
}

/** The device finds the classes, as `teach --folders` does, and the user sees them first. */
export async function teachByLayout(found) {
  const isArchive = found.length === 1 && /^[^/]*\.(zip|tm)$/i.test(found[0].path);
  const { classes, notes, teach } = await (isArchive ? lookInArchive(found[0]) : lookAt(found));
  if (classes.length) showClasses(classes, notes, teach);
  else if (found.some(({ path }) => !path.includes("/"))) askForClass(found);
  else await teachFiles([]);
}

async function lookAt(found) {
  const files = new Map(found.map(({ path, file }) => [path, file]));
  const labelFiles = found.filter(({ path }) => /(^|\/)(\.label|info\.labels)$/.test(path));
  const withText = async ({ path, file }) => [path, await file.text()];
  const texts = await Promise.all(labelFiles.map(withText));
  const listing = { paths: [...files.keys()], texts: Object.fromEntries(texts) };
  const layout = await send("POST", "layout", listing);
  const labelled = ({ label, paths }) =>
    paths.map((path) => ({ label, path, file: files.get(path) }));
  return { ...layout, teach: () => teachFiles(layout.classes.flatMap(labelled)) };
}

async function lookInArchive(archive) {
  if (!fits(archive)) throw new Error(`${tooLarge(archive)} Unpack it, and drop the folder.`);
  sayMeanwhile(`Looking in ${archive.path}…`);
  const layout = await upload("archive", archive.file, { name: archive.path, preview: true });
  return { ...layout, teach: () => teachArchive(archive) };
}

function showClasses(classes, notes, teach) {
  const row = ({ label, paths }) => {
    const twin = twinOf(label);
    const name = element("span", {}, label, twin ? ` (a new class beside “${twin}”)` : "");
    const size = element("span", { className: "muted" }, count(paths.length, "file"));
    return element("div", { className: "row spread" }, name, size);
  };
  ask({
    title: "Classes found",
    text: notes.join(" "),
    items: classes.map(row),
    answers: [{ text: "Teach these", className: "primary", onclick: teach }],
  });
}
