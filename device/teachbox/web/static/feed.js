// Keeps the state up to date from the watcher's event stream.

import { Refusal, abandonRequests, getWatchers, request, url } from "./api.js";
import { complain } from "./notices.js";
import { NOT_LIVE, state, update } from "./state.js";

const SILENCE_SECONDS = 6; // the device says something every two
const RETRY_SECONDS = 1;
const HEADLINES = { 401: "Signed out", 404: "No such watcher" };
const OFFLINE = { headline: "Offline", reason: "The device can't be reached. Trying again…" };

const sighted = () => ({ sightings: state.sightings + 1 });
const edited = () => ({ revision: state.revision + 1 });
const connected = () => ({
  online: true,
  failure: null,
  connections: state.connections + 1,
  ...edited(),
});

const HANDLERS = {
  state(latest) {
    update({ ...latest, hasReading: latest.reading !== null, ...(!state.online && connected()) });
  },
  reading: (reading) => update({ reading, hasReading: true }),
  edited: () => update(edited()),
  changed: () => update(sighted()),
  verdict: () => update(sighted()),
  fault: ({ message }) => complain(message),
  moments(moments) {
    const dated = (moment) => ({ ...moment, time: Date.now() / 1000 - moment.age });
    update({ moments: moments.map(dated), ...sighted() });
  },
};

let attempt, timer;

export function follow() {
  document.addEventListener("visibilitychange", connect);
  connect();
}

// A hidden tab lets go, since a browser has only six connections for all its tabs.
async function connect() {
  disconnect();
  if (document.hidden) return;
  const { signal } = (attempt = new AbortController());
  try {
    expectNews();
    await findWatcher(signal);
    for await (const { event, data } of events(await request(url("events"), { signal }))) {
      expectNews();
      HANDLERS[event]?.(JSON.parse(data));
    }
    fail();
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

function disconnect(failure = state.failure) {
  attempt?.abort();
  clearTimeout(timer);
  update({ ...NOT_LIVE, online: false, failure, moments: [] });
}

function fail(error) {
  const headline = HEADLINES[error?.status] ?? "Refused";
  disconnect(error instanceof Refusal ? { headline, reason: error.message } : OFFLINE);
  abandonRequests();
  timer = setTimeout(connect, RETRY_SECONDS * 1000);
}

function expectNews() {
  clearTimeout(timer);
  timer = setTimeout(fail, SILENCE_SECONDS * 1000);
}

async function findWatcher(signal) {
  const watchers = (await getWatchers(signal)).map(({ name }) => name);
  update({ watchers, name: state.name ?? watchers[0] });
  if (watchers.includes(state.name)) return;
  throw new Refusal(`This device has no watcher called “${state.name}”. Choose one above.`, 404);
}

// Not EventSource, which never tells why a stream was refused.
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const messages = (rest + chunk.value).split("\n\n");
    rest = messages.pop();
    for (const message of messages)
      yield message.match(/^event: (?<event>\w+)\ndata: (?<data>.*)/s).groups;
  }
}
