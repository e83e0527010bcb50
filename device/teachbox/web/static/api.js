// The HTTP API of the watcher that this page shows. docs/http-api.md describes it.

import { now } from "./dom.js";
import { state } from "./state.js";

/** The device answered, and said no. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** No answer came, so nobody knows whether the request was carried out. */
export class Unanswered extends Error {
  message = "The device can't be reached.";
}

let pending = new AbortController();
let clockOffset = 0;

export const deviceClock = () => now() + clockOffset;

/** Stalled requests would use up the browser's six connections, and arrive long after. */
export function abandonRequests() {
  pending.abort();
  pending = new AbortController();
}

function unanswered() {
  throw new Unanswered();
}

export async function request(address, options = {}) {
  const { signal = pending.signal } = options;
  const response = await fetch(address, { ...options, signal }).catch(unanswered);
  if (response.headers.has("Clock")) clockOffset = response.headers.get("Clock") - now();
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (!error && response.status >= 502) unanswered(); // by a proxy, whose replies are not JSON
  const fallback = `The request was refused with status ${response.status}.`;
  throw new Refusal(error ?? fallback, response.status);
}

const json = async (address, options) => (await request(address, options)).json().catch(unanswered);

export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = given.length ? `?${new URLSearchParams(given)}` : "";
  return `api/watchers/${encodeURIComponent(state.name)}/${path}${search}`;
}

export const getWatchers = (signal) => json("api/watchers", { signal });
export const get = (path, query, signal) => json(url(path, query), { signal });

export async function send(method, path, content, query) {
  if (state.failure) throw new Unanswered();
  const body = content instanceof Blob ? content : JSON.stringify(content);
  return json(url(path, query), { method, body });
}

/** It is never abandoned, since it may itself be what crowds out the event stream. */
export const upload = (path, body, query) =>
  json(url(path, query), { method: "POST", body, signal: null });

/** For what a view fetches: a new call ends the last, and a reconnection makes up for a loss. */
export function loader(load) {
  let last;
  return async (...parameters) => {
    last?.abort();
    const { signal } = (last = new AbortController());
    pending.signal.addEventListener("abort", () => last.abort(), { signal });
    try {
      await load(signal, ...parameters);
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
    }
  };
}
