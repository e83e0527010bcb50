// Teaching from files, folders and archives, dropped or picked.

import { isSound, send } from "./api.js";
import { chooseClass } from "./chooser.js";
import { byId, count, element } from "./dom.js";
import { complain, say, sayMeanwhile } from "./notices.js";

const MAX_FILE_MEGABYTES = 127; // leaves room for the wrapping, within the device's limit
const BATCH_BYTES = 120 * 2 ** 20;
const BATCH_FILES = 1000;
const NOTHING = { taught: 0, known: 0, problems: [] };

const fits = ({ file }) => file.size <= MAX_FILE_MEGABYTES * 2 ** 20;
const tooLarge = ({ path }) => `${path} is over ${MAX_FILE_MEGABYTES} MB.`;

let target = null;

export function pickFiles(options) {
  return new Promise((picked) => {
    const input = element("input", { type: "file", id: "picker", hidden: true, ...options });
    input.onchange = () => picked([...input.files]);
    // iOS throws away an input that is outside the document while its picker is open.
    byId("picker")?.remove();
    document.body.append(input);
    input.click();
  });
}

const withPath = (file) => ({ file, path: file.webkitRelativePath || file.name });

byId("teach-folder").onclick = async () =>
  teachByLayout((await pickFiles({ webkitdirectory: true })).map(withPath));
byId("teach-archive").onclick = async () => teachByLayout((await pickFiles()).map(withPath));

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
  await (label ? teachAs(label, found) : teachByLayout(found));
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

/** The device finds the classes, as `teach --folders` does, and the user sees them first. */
async function teachByLayout(found) {
  if (found.length === 0) return report(NOTHING);
  const isArchive = found.length === 1 && /^[^/]*\.(zip|tm)$/i.test(found[0].path);
  const { classes, notes, teach } = await (isArchive ? lookInArchive(found[0]) : lookAt(found));
  if (classes.length) return showClasses(classes, notes, teach);
  if (found.every(({ path }) => path.includes("/"))) return report(NOTHING);
  const onChoice = (label) => teachAs(label, found);
  return chooseClass({ title: count(found.length, "file"), question: "Teach as", onChoice });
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

async function lookInArchive({ file, path }) {
  if (!fits({ file })) throw new Error(`${tooLarge({ path })} Unpack it, and drop the folder.`);
  sayMeanwhile(`Looking in ${path}…`);
  const layout = await send("POST", "archive", file, { name: path, preview: true });
  sayMeanwhile("");
  const teach = async () => {
    sayMeanwhile(`Teaching ${path}…`);
    report(await send("POST", "archive", file, { name: path }));
  };
  return { ...layout, teach };
}

function showClasses(classes, notes, teach) {
  const row = ({ label, paths }) => {
    const size = element("span", { className: "muted" }, count(paths.length, "file"));
    return element("li", { className: "row spread" }, element("span", {}, label), size);
  };
  byId("found-classes").replaceChildren(...classes.map(row));
  byId("found-notes").textContent = notes.join(" ");
  byId("teach-found").onclick = teach;
  byId("found-dialog").showModal();
}

export async function teachFiles(files) {
  const problems = files.filter((each) => !fits(each)).map(tooLarge);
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
  report({ taught, known, problems });
}

function report({ taught, known, problems }) {
  const none = `No ${isSound ? "sounds" : "pictures or videos"} were found there.`;
  const lines = [taught || known || problems.length ? `Taught ${count(taught, "file")}.` : none];
  if (known) lines.push(`${known} had been taught before.`);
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
