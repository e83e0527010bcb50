// The live picture and the answer.

import { download, isSound, watcher } from "./api.js";
import { paint } from "./colours.js";
import { byId, count, named, percent, setMeter, setText, sleep } from "./dom.js";
import { on } from "./feed.js";

const canvas = byId("preview");
let trouble = null;
let lastLabel = null; // a sound is soon over

if (isSound) named(canvas, "Live spectrogram");
byId("level").hidden = !isSound;

on("offline", () => showTrouble("The device can't be reached. Trying again…", "Offline"));
on("state", ({ lost, teaching, reading }) => {
  showTrouble(lost, isSound ? "No microphone" : "No camera");
  byId("offer-phone").hidden = false;
  byId("recording").hidden = teaching === null;
  byId("recording").textContent = `Teaching ${teaching}`;
  if (reading) showReading(reading);
  else if (!lost) showAnswer("Waiting", "Nothing has come from the source yet");
});
on("reading", showReading);
playPreview();

function showTrouble(reason, headline) {
  trouble = reason;
  byId("trouble").hidden = !reason;
  byId("offer-phone").hidden = true;
  setText(byId("trouble-text"), reason ?? "");
  if (reason) showAnswer(headline, "");
  if (reason) byId("why").disabled = true;
}

function showReading({ label, best, confidence, known, faulty, level }) {
  if (isSound) setMeter(byId("level"), Math.sqrt(level ?? 0));
  const background = watcher.classes.some((each) => each.background && each.label === best);
  const needed = watcher.classes.find((each) => each.label === best)?.parts_needed;
  const taught = watcher.classes.some(({ examples }) => examples);
  lastLabel = label ?? lastLabel;
  if (label !== null) showAnswer(label, `${percent(confidence)} sure`, true);
  else if (faulty !== null) showAnswer("Faulty", `Unlike any good ${faulty}`);
  else if (needed) showAnswer("Can't judge yet", `Teach ${count(needed, "more good part")} as ${best}`);
  else if (known && background) showAnswer(best, "Background");
  else if (best !== null) showAnswer("Unknown", `Nearest to ${best}`);
  else if (taught) showAnswer("Quiet", lastLabel ? `Last heard: ${lastLabel}` : "Listening");
  else showAnswer("Ready to learn", "Nothing has been taught yet");
  byId("why").disabled = !taught;
}

function showAnswer(text, detail, recognised = false) {
  const answer = byId("answer");
  setText(answer, text);
  setText(byId("answer-detail"), detail);
  answer.classList.toggle("recognised", recognised);
  if (recognised) paint(answer, text);
}

// Asking for one picture after another lets a slow connection drop frames instead of lagging.
async function playPreview() {
  let after = 0;
  for (;;) {
    try {
      if (trouble || document.hidden) await sleep(0.1);
      else after = await drawFrame(after);
    } catch {
      await sleep(0.5); // the event stream says what is wrong
    }
  }
}

async function drawFrame(after) {
  const response = await download("frame", { after });
  const frame = await createImageBitmap(await response.blob());
  if (canvas.width !== frame.width || canvas.height !== frame.height) {
    Object.assign(canvas, { width: frame.width, height: frame.height });
    byId("stage").style.setProperty("--aspect", frame.width / frame.height);
  }
  canvas.getContext("2d").drawImage(frame, 0, 0);
  frame.close();
  return response.headers.get("Frame");
}
