// Draws the timeline and the score curve of report.html, and handles its keys and clicks.
"use strict";
const byId = (id) => document.getElementById(id);
const sheet = byId("sheet");
const timeline = byId("timeline");
const curve = byId("curve");
const numbers = ({ dataset: { kind, ...rest } }) =>
  ({ kind, ...Object.fromEntries(Object.entries(rest).map(([key, text]) => [key, Number(text)])) });
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

const cards = [...sheet.children];
const shots = cards.map(numbers);
const damage = [...document.querySelectorAll("#damage li")].map(numbers);
const cutScores = bytes(sheet.dataset.cuts);
const gradualScores = bytes(sheet.dataset.graduals);
const film = { first: shots[0].first, length: cutScores.length };

let chosen = 0;
let shownFrames = Math.min(film.length, 2000);

/** Returns the index of the last shot whose `key` is at most `value`. */
const shotAt = (key, value) => Math.max(0, shots.findLastIndex((shot) => shot[key] <= value));
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function zoomed() {
  const middle = (shots[chosen].first + shots[chosen].last) / 2;
  const first = clamp(Math.round(middle - shownFrames / 2), film.first, film.first + film.length - shownFrames);
  return { first, length: shownFrames };
}

/** Sizes a canvas, and returns functions that draw the frames of `view` on it, above a row of labels. */
function prepare(canvas, view) {
  const { clientWidth: width, clientHeight: fullHeight } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = fullHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const style = getComputedStyle(canvas);
  const use = (colour) => { pen.fillStyle = pen.strokeStyle = style.getPropertyValue(`--${colour}`); };
  const height = fullHeight - 14;
  const xOf = (frame) => (frame - view.first) / view.length * width;
  const band = (first, last, top = 0, tall = height) =>
    pen.fillRect(xOf(first), top, Math.max(xOf(last + 1) - xOf(first), 1), tall);
  const label = (text, x, room) => {
    if (x < room || x + pen.measureText(text).width > width) return room;
    pen.fillText(text, x, fullHeight - 2);
    return x + pen.measureText(text).width + 24;
  };
  return { pen, use, width, height, xOf, band, label };
}

function clockTime(seconds) {
  const two = (value) => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

function drawTimeline() {
  const { pen, use, height, xOf, band, label } = prepare(timeline, film);
  shots.forEach((shot, index) => { use(index % 2 ? "line" : "band"); band(shot.first, shot.last); });
  use("cut");
  band(shots[chosen].first, shots[chosen].last);
  use("gradual");
  for (const shot of shots) if (shot.kind !== "cut") band(shot.from, shot.to, height - 6, 6);
  use("damage");
  for (const range of damage) {
    pen.fillRect(xOf(range.first) - 2, 0, xOf(range.last + 1) - xOf(range.first) + 4, 10);
  }
  use("faint");
  const view = zoomed();
  pen.strokeRect(xOf(view.first) + 0.5, 0.5, xOf(view.first + view.length) - xOf(view.first) - 1, height - 1);
  shots.reduce((room, shot) => label(clockTime(shot.start), xOf(shot.first), room), 0);
}

function drawCurve() {
  const view = zoomed();
  const { pen, use, width, height, xOf, band, label } = prepare(curve, view);
  use("band");
  pen.fillRect(0, 0, width, height);
  use("chosen");
  band(shots[chosen].first, shots[chosen].last);
  // Each pixel shows the highest score of its frames, so that no peak is lost.
  const step = Math.ceil(view.length / width);
  for (const [colour, scores] of [["gradual", gradualScores], ["cut", cutScores]]) {
    use(colour);
    for (let frame = view.first; frame < view.first + view.length; frame += step) {
      const score = Math.max(...scores.subarray(frame - film.first, frame - film.first + step)) / 255;
      band(frame, frame + step - 1, height * (1 - score), height * score);
    }
  }
  use("faint");
  const threshold = height * (1 - sheet.dataset.threshold);
  for (let x = 0; x < width; x += 8) pen.fillRect(x, Math.round(threshold), 4, 1);
  shots.reduce((room, shot, index) => label(index + 1, xOf(shot.first), room), 0);
}

function draw() {
  drawTimeline();
  drawCurve();
}

function choose(index, { focus = true, scroll = true } = {}) {
  cards[chosen].tabIndex = -1;
  cards[chosen].ariaSelected = "false";
  chosen = clamp(index, 0, cards.length - 1);
  cards[chosen].tabIndex = 0;
  cards[chosen].ariaSelected = "true";
  timeline.ariaValueNow = chosen + 1;
  timeline.ariaValueText = `Shot ${chosen + 1}, at ${clockTime(shots[chosen].start)}`;
  if (focus) cards[chosen].focus({ preventScroll: true });
  if (scroll) cards[chosen].scrollIntoView({ block: "nearest" });
  draw();
}

function zoom(factor) {
  shownFrames = clamp(Math.round(shownFrames * factor), Math.min(50, film.length), film.length);
  draw();
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.ctrlKey || event.altKey || event.metaKey) return;
  const row = getComputedStyle(sheet).gridTemplateColumns.split(" ").length;
  const step = {
    ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, PageUp: -3 * row, PageDown: 3 * row,
    Home: -cards.length, End: cards.length,
  }[event.key];
  if (step) choose(chosen + step, { focus: event.target !== timeline });
  else if (event.key === "+" || event.key === "=") zoom(0.5);
  else if (event.key === "-") zoom(2);
  else if (event.key === "/") byId("place").select();
  else return;
  event.preventDefault();
});

byId("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  const parts = byId("place").value.trim().split(":");
  const isValid = parts.length <= 3 && parts.every((part) => /^\d+(\.\d+)?$/.test(part));
  byId("place").ariaInvalid = String(!isValid);
  const value = parts.reduce((sum, part) => 60 * sum + Number(part), 0);
  if (isValid) choose(parts.length > 1 ? shotAt("start", value) : Math.floor(value) - 1);
});

for (const [canvas, viewOf] of [[timeline, () => film], [curve, zoomed]]) {
  canvas.addEventListener("click", (event) => {
    const view = viewOf();
    choose(shotAt("first", view.first + event.offsetX / canvas.clientWidth * view.length));
  });
}
cards.forEach((card, index) => card.addEventListener("click", () => choose(index)));
byId("closer").addEventListener("click", () => zoom(0.5));
byId("wider").addEventListener("click", () => zoom(2));
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

for (const range of damage) {
  for (const card of cards.slice(shotAt("first", range.first), shotAt("first", range.last) + 1)) {
    card.classList.add("damaged");
  }
}
timeline.ariaValueMax = cards.length;
choose(Number(/^#shot-(\d+)$/.exec(location.hash)?.[1] ?? 1) - 1, { focus: false, scroll: false });
