// The live picture, and where in it the answer was found.

import { request, url } from "./api.js";
import { byId, named, sleep } from "./dom.js";
import { drawFlaws, place } from "./overlays.js";
import { isSound, until, watch } from "./state.js";

const canvas = byId("preview");

watch(["medium"], () => named(canvas, isSound() ? "Live spectrogram" : "Live picture"));

watch(["reading"], ({ reading }) => {
  const { label, faulty, area, flaw_map } = reading ?? {};
  if (!reading) canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
  place(byId("area"), (label || faulty) && area);
  byId("area").classList.toggle("faulty", Boolean(faulty));
  place(byId("flaws"), flaw_map?.region);
  if (flaw_map) drawFlaws(byId("flaws"), flaw_map.values);
});

play();

// Asking for one picture after another lets a slow connection drop frames instead of lagging.
async function play() {
  let after = 0;
  for (;;) {
    try {
      await until("hasReading");
      after = await drawFrame(after);
    } catch {
      await sleep(0.5); // the event stream says what is wrong
    }
  }
}

async function drawFrame(after) {
  const response = await request(url("frame", { after }));
  const frame = await createImageBitmap(await response.blob());
  if (canvas.width !== frame.width || canvas.height !== frame.height) {
    Object.assign(canvas, { width: frame.width, height: frame.height });
    byId("stage").style.setProperty("--aspect", frame.width / frame.height);
  }
  canvas.getContext("2d").drawImage(frame, 0, 0);
  frame.close();
  return response.headers.get("Frame");
}
