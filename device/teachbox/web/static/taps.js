// A double tap counts once. Its second half would act again, or on whatever the first brought there.

const MILLISECONDS = 500;
const PIXELS = 32;
const CONTROLS = "button, a, .check";

let first = null;
let isSecond = false;

const isNear = ({ clientX, clientY }) =>
  first !== null && Math.hypot(clientX - first.clientX, clientY - first.clientY) < PIXELS;
const listen = (type, listener) => addEventListener(type, listener, { capture: true });

function swallow(event) {
  if (!event.target.closest?.(CONTROLS)) return;
  event.preventDefault();
  event.stopPropagation();
}

listen("pointerdown", (event) => {
  isSecond = isNear(event) && event.timeStamp - first.timeStamp < MILLISECONDS;
  if (isSecond) swallow(event);
  else first = event;
});
listen("click", (event) => {
  if (isSecond) swallow(event);
  isSecond = false;
});
listen("pointermove", (event) => isNear(event) || (first = null));
listen("pointercancel", () => ([first, isSecond] = [null, false]));
listen("keydown", (event) => {
  isSecond = false;
  if (event.repeat && event.key === "Enter") swallow(event);
});
