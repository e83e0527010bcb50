// The top bar, and the start of everything else.

import "./advice.js";
import "./classes.js";
import "./moments.js";
import "./phone.js";
import "./stage.js";
import { get, send, url, watcher, watchers } from "./api.js";
import { byId, count, element } from "./dom.js";
import { follow, on } from "./feed.js";
import { pickFiles } from "./files.js";
import { complain, say, sayMeanwhile } from "./notices.js";

const SYNC_WORDS = {
  serving: "Paired",
  syncing: "Syncing…",
  synced: "Synced",
  failed: "Sync failed",
};

if (watchers.length > 1) {
  document.title = `${watcher.name} · teachbox`;
  byId("watchers").hidden = false;
  for (const { name } of watchers) {
    const link = element("a", { href: `?watcher=${name}` }, name);
    if (name === watcher.name) link.setAttribute("aria-current", "page");
    byId("watchers").append(link);
  }
}

for (const dialog of document.querySelectorAll("dialog")) {
  // In the capturing phase, so that focus is back on the page before a button acts.
  const closeIfAsked = ({ target }) => target.closest("[data-close]") && dialog.close();
  dialog.addEventListener("click", closeIfAsked, { capture: true });
}

byId("undo").onclick = async () => say(`Undid: ${(await send("POST", "undo")).summary}.`);
byId("redo").onclick = async () => say(`Redid: ${(await send("POST", "redo")).summary}.`);
byId("open-store").onclick = () => byId("store-dialog").showModal();
byId("backup").href = url("backup");

byId("restore").onclick = async () => {
  const [file] = await pickFiles();
  sayMeanwhile(`Restoring ${file.name}…`);
  say(`Restored ${count((await send("POST", "restore", file)).examples, "example")}.`);
};

byId("purge").onclick = async () => {
  const { classes } = await get("purge");
  const lines = classes.map(({ label, examples }) => `${count(examples, "example")} of “${label}”`);
  if (lines.length && !confirm(["Erase these for good?", ...lines].join("\n"))) return;
  say(`Erased ${count((await send("POST", "purge")).examples, "example")}.`);
};

on("fault", ({ message }) => complain(message));
on("state", ({ undo, redo }) => {
  const steps = Object.entries({ Undo: undo, Redo: redo });
  for (const [step, summary] of steps) {
    byId(step.toLowerCase()).title = summary ? `${step}: ${summary}` : "";
  }
  const offered = steps.filter(([, summary]) => summary).map((step) => step.join(": "));
  byId("next-edits").textContent = offered.join(" · ");
});
on("state", ({ model, sync }) => {
  const words = SYNC_WORDS[sync?.status];
  Object.assign(byId("sync"), { hidden: !words, textContent: words, title: sync?.detail ?? "" });
  byId("sync").classList.toggle("failed", sync?.status === "failed");
  const traffic = words && `${words}: ${sync.detail || `${sync.received} in, ${sync.sent} out.`}`;
  byId("about").textContent = `Model: ${model}. ${traffic ?? "Sync is off."}`;
});

follow();
