// The answer, or why there is none.

import { byId, count, now, percent, setAvailable, setMeter, setText } from "./dom.js";
import { paint, shortened } from "./labels.js";
import { findClass, isSound, state, watch } from "./state.js";
import { explainNow } from "./why.js";

const LONGEST_ANSWER = 48;
const LAST_HEARD_SECONDS = 60;

const answer = byId("answer");
let lastHeard = null; // a sound is soon over

const anyTaught = () => state.classes.some(({ examples }) => examples);
const canExplain = () => state.reading !== null && anyTaught();

byId("why").onclick = () => canExplain() && explainNow();

watch(["reading", "classes", "online", "failure", "lost"], ({ reading }) => {
  noteSound(reading);
  const [text, detail, look = ""] = describe(state);
  setText(answer, shortened(text, LONGEST_ANSWER));
  setText(byId("answer-detail"), shortened(detail, LONGEST_ANSWER));
  answer.style.setProperty("--letters", answer.textContent.length);
  paint(answer, text).className = look;
  setAvailable(byId("why"), canExplain());
  byId("level").hidden = !isSound();
  setMeter(byId("level"), Math.sqrt(reading?.level ?? 0));
});

watch(["failure", "lost"], ({ failure, lost }) => {
  const reason = failure?.reason ?? lost;
  byId("trouble").hidden = !reason;
  byId("stage").classList.toggle("troubled", Boolean(reason));
  setText(byId("trouble-text"), reason ?? "");
});

function noteSound(reading) {
  if (reading?.label) lastHeard = { label: reading.label, time: now() };
  else if (!reading || now() - lastHeard?.time > LAST_HEARD_SECONDS) lastHeard = null;
  if (!findClass(lastHeard?.label)) lastHeard = null;
}

function describe({ online, failure, lost, reading }) {
  if (!online) return [failure?.headline ?? "Connecting…", ""];
  if (lost) return [isSound() ? "No microphone" : "No camera", ""];
  if (!reading) return ["Waiting", "Nothing has come from the source yet"];
  if (!anyTaught()) return ["Ready to learn", "Nothing has been taught yet"];

  const { label, best, confidence, known, faulty } = reading;
  const { background, parts_needed } = findClass(best) ?? {};
  // A label is steadied over several frames, but the confidence is this frame's.
  if (label !== null)
    return [label, label === best ? `${percent(confidence)} sure` : "Changing…", "recognised"];
  if (faulty !== null) return ["Faulty", `Unlike any good ${faulty}`, "faulty"];
  if (parts_needed)
    return ["Can't judge yet", `Teach ${count(parts_needed, "more good part")} as ${best}`];
  if (known && background) return [best, "Background"];
  if (best !== null) return ["Unknown", `Nearest to ${best}`];
  if (!isSound()) return ["Waiting", ""];
  return ["Quiet", lastHeard ? `Last heard: ${lastHeard.label}` : "Listening"];
}
