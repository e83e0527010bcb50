// Teaching from files and folders, dropped or picked.

import { isSound, send } from "./api.js";
import { chooseClass } from "./chooser.js";
import { byId, count, element } from "./dom.js";
import { complain, say, sayMeanwhile } from "./notices.js";

const MAX_FILE_MEGABYTES = 127; // leaves room for the wrapping, within the device's limit
const BATCH_BYTES = 120 * 2 ** 20;
const BATCH_FILES = 1000;

let target = null;

export function pickFiles(options) {
  return new Promise((picked) => {
    const input = element("input", { type: "file", ...options });
    input.onchange = () => picked([...input.files]);
    input.click();
  });
}

byId("teach-folder").onclick = async () => {
  const files = await pickFiles({ webkitdirectory: true });
  await teachByFolder(files.map((file) => ({ file, path: file.webkitRelativePath || file.name })));
};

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
  await (label ? teachAs(label, found) : teachByFolder(found));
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

const teachAs = (label, found) => teachFiles(found.map((each) => ({ ...each, label })));

/** Each folder names a class, unless it is a single one that mostly holds other folders. */
async function teachByFolder(found) {
  const foldersOf = ({ path }) => path.split("/").slice(0, -1);
  const single = new Set(found.map((each) => foldersOf(each)[0])).size === 1;
  const nested = found.filter((each) => foldersOf(each).length > 1).length;
  const depth = single && nested > found.length / 2 ? 1 : 0;
  const labels = new Map(); // a .label file holds a label that can't be a folder's name
  for (const { file, path } of found) {
    const [folder, name] = path.split("/").slice(depth);
    if (name === ".label") labels.set(folder, (await file.text()).replace(/[\r\n]+$/, ""));
  }
  const labelOf = (folder) => labels.get(folder) ?? folder;
  const labelled = found.map((each) => ({ ...each, label: labelOf(foldersOf(each)[depth]) }));
  const placed = labelled.filter(({ label }) => label);
  if (placed.length || found.length === 0) return teachFiles(placed, found.length - placed.length);
  const onChoice = (label) => teachAs(label, found);
  return chooseClass({ title: count(found.length, "file"), question: "Teach as", onChoice });
}

export async function teachFiles(files, loose = 0) {
  const fits = ({ file }) => file.size <= MAX_FILE_MEGABYTES * 2 ** 20;
  const tooLarge = files.filter((each) => !fits(each));
  const problems = tooLarge.map(({ path }) => `${path} is over ${MAX_FILE_MEGABYTES} MB.`);
  let [sent, taught, known] = [0, 0, 0];
  for (const batch of batches(files.filter(fits))) {
    sayMeanwhile(`Teaching ${count(files.length, "file")}…${sent ? ` ${sent} done.` : ""}`);
    const form = new FormData();
    for (const { label, file, path } of batch) {
      form.append("label", label);
      form.append("file", file, path);
    }
    const outcome = await send("POST", "files", form);
    sent += batch.length;
    taught += outcome.taught;
    known += outcome.known;
    problems.push(...outcome.problems);
  }
  const none = `No ${isSound ? "sounds" : "pictures or videos"} were found there.`;
  const lines = [taught || known || problems.length ? `Taught ${count(taught, "file")}.` : none];
  if (known) lines.push(`${known} had been taught before.`);
  if (loose) lines.push(`Left out ${count(loose, "file")} outside any class's folder.`);
  if (problems.length) lines.push(`${problems.length} failed:`, ...problems.slice(0, 3));
  (problems.length ? complain : say)(lines.join(" "));
}

function* batches(files) {
  let [batch, bytes] = [[], 0];
  for (const each of files) {
    if (batch.length === BATCH_FILES || (batch.length && bytes + each.file.size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(each);
    bytes += each.file.size;
  }
  if (batch.length) yield batch;
}
