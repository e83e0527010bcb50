// What is drawn over a picture. A map has a pixel for each patch, and the browser smooths it.

const SIDES = ["left", "top", "width", "height"];
const FAINTEST_FLAW = 0.6; // of the limit, as in the device's own plots

/** The box is in fractions of the element's parent. With none, the element is hidden. */
export function place(target, box) {
  target.hidden = !box;
  if (box) SIDES.forEach((side, i) => (target.style[side] = `${box[i] * 100}%`));
}

function drawMap(canvas, rows, colourOf) {
  const pixels = Uint8ClampedArray.from(rows.flat().flatMap(colourOf));
  Object.assign(canvas, { width: rows[0].length, height: rows.length });
  canvas.getContext("2d").putImageData(new ImageData(pixels, canvas.width), 0, 0);
}

/** Amber near the limit, and red past it. */
export function drawFlaws(canvas, rows) {
  const opacity = (flaw) => 150 * Math.min((flaw - FAINTEST_FLAW) / (1 - FAINTEST_FLAW), 1);
  drawMap(canvas, rows, (flaw) => [255, flaw < 1 ? 176 : 32, 16, opacity(flaw)]);
}

/** Dims all but the patches that decided. */
export function drawPatches(canvas, rows) {
  drawMap(canvas, rows, (share) => [12, 14, 28, 190 * (1 - 1.6 * share)]);
}
