// The choice of watcher, the state of sync, undo and redo.

import { send } from "./api.js";
import { byId, setAvailable, setOptions, setText } from "./dom.js";
import { shortened } from "./labels.js";
import { say } from "./notices.js";
import { state, watch } from "./state.js";
import { openStoreDialog, syncWords } from "./store-dialog.js";
import { dropTake } from "./take.js";

const LONGEST_SUMMARY = 36;

const picker = byId("watchers");
let reversing = false;

watch(["watchers", "name"], ({ watchers, name }) => {
  const names = [...new Set([...watchers, name])];
  picker.hidden = names.length === 1;
  const options = names.map((each) => [each, watchers.includes(each) ? each : "Choose…"]);
  setOptions(picker, options, name);
  document.title = picker.hidden ? "teachbox" : `${name} · teachbox`;
});
picker.onchange = () => {
  const watcher = picker.value;
  picker.value = state.name; // as the Back button will find it
  location.search = new URLSearchParams({ watcher });
};

watch(["sync"], ({ sync }) => {
  const words = syncWords(sync);
  Object.assign(byId("sync"), { hidden: !words, textContent: words });
  byId("sync").classList.toggle("danger", Boolean(sync?.detail));
});
byId("sync").onclick = byId("open-store").onclick = openStoreDialog;

for (const [step, done] of Object.entries({ undo: "Undid", redo: "Redid" })) {
  watch([step, "online"], ({ [step]: summary, online }) => {
    setAvailable(byId(step), online && summary);
    setText(byId(`${step}-summary`), shortened((online && summary) || "", LONGEST_SUMMARY));
    byId(step).title = summary ?? "";
  });
  byId(step).onclick = async () => {
    if (step === "undo" && state.take) return dropTake();
    // On a slow network a second press means "did you hear?", and not "one more".
    if (reversing || !state.online || !state[step]) return;
    reversing = true;
    const { summary } = await send("POST", step).finally(() => (reversing = false));
    say(`${done}: ${summary}.`);
  };
}
