// Sending labelled files in batches, and saying what became of them.

import { Unanswered, upload } from "./api.js";
import { ask } from "./dialogs.js";
import { count } from "./dom.js";
import { say, sayMeanwhile } from "./notices.js";
import { isSound } from "./state.js";

const MAX_FILE_MEGABYTES = 127; // leaves room for the wrapping, within the device's limit
const BATCH_BYTES = 120 * 2 ** 20;
const BATCH_FILES = 200;

let running = 0;

export const fits = ({ file }) => file.size <= MAX_FILE_MEGABYTES * 2 ** 20;
export const tooLarge = ({ path }) => `${path} is over ${MAX_FILE_MEGABYTES} MB.`;

addEventListener("beforeunload", (event) => running && event.preventDefault());

/** Each is `{ label, file, path }`. One undo takes them all back. */
export function teachFiles(files) {
  const several = files.some(({ label }) => label !== files[0].label);
  const query = { upload: Math.random().toString(36).slice(2), several };
  return teaching(async (add) => {
    let sent = 0;
    add({ problems: files.filter((each) => !fits(each)).map(tooLarge) });
    for (const batch of batches(files.filter(fits))) {
      sayMeanwhile(`Teaching ${count(files.length, "file")}…${sent ? ` ${sent} done.` : ""}`);
      const form = new FormData();
      for (const { label, file, path } of batch) {
        form.append("label", label);
        form.append("file", file, path);
      }
      add(await upload("files", form, query));
      sent += batch.length;
    }
  });
}

export function teachArchive({ file, path }) {
  sayMeanwhile(`Teaching ${path}…`);
  return teaching(async (add) => add(await upload("archive", file, { name: path })));
}

/** Runs the work, which adds up the device's replies, and reports however it ends. */
async function teaching(work) {
  const total = { taught: 0, known: 0, problems: [] };
  running++;
  try {
    await work(({ taught = 0, known = 0, problems }) => {
      total.taught += taught;
      total.known += known;
      total.problems.push(...problems);
    });
    report(total);
  } catch (error) {
    reportInterruption(total, error);
  } finally {
    running--;
  }
}

function summaryOf({ taught, known }) {
  return `Taught ${count(taught, "file")}.${known ? ` ${known} had been taught before.` : ""}`;
}

function report(total) {
  const { taught, known, problems } = total;
  const title = `${count(problems.length, "file")} could not be read`;
  if (problems.length) ask({ title, text: summaryOf(total), items: problems });
  else if (taught || known) say(summaryOf(total));
  else say(`No ${isSound() ? "sounds" : "pictures or videos"} were found there.`);
}

function reportInterruption(total, error) {
  const lines = [
    error.message,
    summaryOf(total),
    error instanceof Unanswered && "Those that were on their way may have been taught too.",
    "Choose the same files again to go on; none is taught twice.",
  ];
  ask({ title: "Teaching stopped", text: lines.filter(Boolean).join(" "), items: total.problems });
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
