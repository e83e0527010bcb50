// This browser's camera or microphone as the watcher's source.

import { Refusal, send } from "./api.js";
import { byId, element, setText, sleep } from "./dom.js";
import { isSound, update, watch } from "./state.js";
import { dropTake } from "./take.js";

const FRAME_SECONDS = 1 / 15;
const LONG_SIDE = 640;
const MOST_WAITING_BLOCKS = 16;
// A browser's cleaning for calls would remove the very sounds that people teach.
const RAW_SOUND = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

const toggle = byId("use-phone");
const sender = Math.random().toString(36).slice(2);
let facingMode = "environment";
let current = null;

const device = () => (isSound() ? "microphone" : "camera");
const troubles = () => ({
  NotAllowedError: `This browser was not allowed to use the ${device()}; see its site settings.`,
  NotFoundError: `This phone or computer has no ${device()}.`,
  NotReadableError: `The ${device()} is in use by another program.`,
});

watch(["medium", "sending", "stand_in", "lost"], ({ sending, stand_in, lost }) => {
  const source = sending ? `This ${device()}` : `From a phone's or computer's ${device()}`;
  setText(byId("stand-in"), stand_in ? source : "");
  setText(toggle.lastElementChild, `This ${device()}`);
  toggle.setAttribute("aria-pressed", sending);
  byId("flip").hidden = isSound() || !sending;
  byId("offer-phone").hidden = !lost;
  setText(byId("offer-phone"), `Use this phone's or computer's ${device()}`);
});

toggle.onclick = () => (current ? stop() : start());
byId("offer-phone").onclick = start;
byId("flip").onclick = () => {
  facingMode = facingMode === "user" ? "environment" : "user";
  return start();
};

async function start() {
  if (!isSecureContext) {
    throw new Error(
      `A browser shares its ${device()} only over HTTPS; set https = true under [web].`,
    );
  }
  stop();
  const wanted = isSound() ? { audio: RAW_SOUND } : { video: { facingMode } };
  const stream = await navigator.mediaDevices.getUserMedia(wanted).catch((error) => {
    throw new Error(troubles()[error.name] ?? error.message);
  });
  stop(); // a second tap may have got in first
  use(stream);
  const awake = navigator.wakeLock?.request().catch(() => null);
  try {
    await (isSound() ? sendSound : sendPictures)(stream);
  } finally {
    if (current === stream) stop();
    (await awake)?.release();
  }
}

function stop() {
  for (const track of current?.getTracks() ?? []) track.stop();
  use(null);
}

function use(stream) {
  if (stream !== current) dropTake(`The ${device()} has changed.`);
  current = stream;
  update({ sending: Boolean(stream) });
}

/** A gap in the network is waited out; a refusal ends the sending. */
async function push(blob, query) {
  try {
    await send("POST", "frame", blob, { sender, live: true, ...query });
  } catch (error) {
    if (error instanceof Refusal) throw error;
    await sleep(0.5);
  }
}

async function sendPictures(stream) {
  const video = element("video", { srcObject: stream, muted: true, playsInline: true });
  const canvas = element("canvas");
  await video.play();
  while (stream.active) {
    const turn = sleep(FRAME_SECONDS);
    // A phone freezes the camera of a hidden page, and a frozen picture would pass for a live one.
    if (!stream.getTracks()[0].muted) {
      const scale = Math.min(LONG_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
      Object.assign(canvas, { width: video.videoWidth * scale, height: video.videoHeight * scale });
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      await push(await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.85)));
    }
    await turn;
  }
}

async function sendSound(stream) {
  const context = new AudioContext();
  const waiting = [];
  try {
    await context.audioWorklet.addModule("static/sound-blocks.js");
    const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const blocks = new AudioWorkletNode(context, "sound-blocks", mono);
    blocks.port.onmessage = ({ data }) => waiting.push(data);
    context.createMediaStreamSource(stream).connect(blocks);
    await context.resume();
    while (stream.active) {
      const ready = waiting.splice(0).slice(-MOST_WAITING_BLOCKS);
      await (ready.length ? push(new Blob(ready), { rate: context.sampleRate }) : sleep(0.03));
    }
  } finally {
    await context.close();
  }
}
