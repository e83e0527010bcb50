// Files and backup: teaching whole folders, restoring, erasing, and the state of sync.

import { Unanswered, get, loader, send, upload, url } from "./api.js";
import { ask, openDialog } from "./dialogs.js";
import { count, element } from "./dom.js";
import { pickFiles, teachByLayout } from "./files.js";
import { say, sayMeanwhile } from "./notices.js";
import { watch } from "./state.js";

const SYNC_WORDS = {
  serving: "Paired",
  syncing: "Syncing…",
  synced: "Synced",
  failed: "Sync failed",
};

export const syncWords = (sync) =>
  sync?.status === "synced" && sync.detail ? "Check sync" : SYNC_WORDS[sync?.status];

export function openStoreDialog() {
  const dialog = openDialog("store-dialog", "Files and backup");
  dialog.folder.onclick = async () => teachByLayout(await pickFiles({ webkitdirectory: true }));
  dialog.archive.onclick = async () => teachByLayout(await pickFiles());
  dialog.backup.href = url("backup");
  dialog.restore.onclick = async () => (await pickFiles()).forEach(askToRestore);
  dialog.purge.onclick = askToPurge;
  watch(["sync", "online"], (state) => (dialog.about.textContent = about(state)), dialog.signal);
}

function about({ online, model, sync }) {
  if (!online) return "The device can't be reached.";
  const words = syncWords(sync);
  const traffic = words && `${words}: ${sync.detail || `${sync.received} in, ${sync.sent} out.`}`;
  return `Model: ${model}. ${traffic ?? "Sync is off."}`;
}

function askToRestore({ file }) {
  ask({
    title: `Restore ${file.name}?`,
    text:
      "Its examples come back under the names that they had, which reverses any renames, merges " +
      "and moves since. Newer examples stay. Undo takes it back.",
    answers: [{ text: "Restore", className: "primary", onclick: () => restore(file) }],
  });
}

async function restore(file) {
  sayMeanwhile(`Restoring ${file.name}…`);
  const { added, relabelled, forgotten } = await upload("restore", file).catch((error) => {
    if (error instanceof Unanswered) error.message += " Restoring the file again does no harm.";
    throw error;
  });
  const changes = [
    added && `Brought back ${count(added, "example")}.`,
    relabelled && `Gave ${count(relabelled, "example")} the class in the backup.`,
    forgotten && `Forgot ${count(forgotten, "example")}, as the backup had.`,
  ];
  say(changes.filter(Boolean).join(" ") || "No example needed restoring.");
}

function askToPurge() {
  const onclick = async () =>
    say(`Erased ${count((await send("POST", "purge")).examples, "example")}.`);
  const answers = [{ text: "Erase", className: "danger", disabled: true, onclick }];
  const dialog = ask({ title: "Erase these for good?", answers });
  const line = ({ label, examples }) =>
    element("li", {}, `${count(examples, "example")} of “${label}”`);
  const load = loader(async (signal) => {
    const { classes } = await get("purge", {}, signal);
    dialog.text.textContent = classes.length ? "" : "No examples have been forgotten.";
    dialog.items.replaceChildren(...classes.map(line));
    dialog.answers.firstChild.disabled = false;
  });
  watch(["revision"], load, dialog.signal);
}
