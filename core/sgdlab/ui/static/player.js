// The Landscape page's player. Play, pause and scrub never reach the server: the whole race is already here.
// Plotly draws the map and the curve once; what moves is drawn on a sheet of SVG above each.
import { viewOf } from "./charts.js";
import { Legend } from "./legend.js";
import { Follower } from "./live.js";
import { element, Plotly } from "./page.js";
import { areaOf, draw, numbers, remove, saveButtons, themeOf, toPixels } from "./plot.js";
import { canSketch, sketch } from "./sketch.js";

const LONGEST_PLAY = 10_000; // milliseconds
const DOUBLE_CLICK = 300;
const COMET = 40; // points
const TOUCHES = ["touchstart", "touchmove", "touchend"];

const isDark = (node) => Number(getComputedStyle(node).color.match(/[\d.]+/g)[1]) > 128; // its text is light

function svg(tag, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

/** The last place whose time has come. */
const placeAt = (times, time) => Math.max(0, times.findLastIndex((then) => then <= time + 1e-6));

/** The points of a line up to `time`, ending part of the way along a segment. */
function upTo({ times, x, y }, time) {
  const last = placeAt(times, time);
  const points = Array.from({ length: last + 1 }, (_, place) => [x[place], y[place]]);
  const share = (time - times[last]) / (times[last + 1] - times[last]);
  if (share > 0) points.push([x, y].map((values) => values[last] + share * (values[last + 1] - values[last])));
  return points;
}

/** A chart, with a sheet over its plotting area. */
class Panel {
  plot = element("div", { className: "lab-plot", role: "group" });
  sheet = svg("svg", { class: "lab-sheet", "aria-hidden": true });

  constructor(name, player) {
    this.player = player;
    const saving = saveButtons(this.plot, () => [this.figure, player.stamp]);
    this.node = element("figure", { className: `lab-${name}` }, this.plot, this.sheet, saving);
    // Plotly takes every touch for a drag, so it gets none unless asked: a finger scrolls the page, and a tap still clicks.
    const withhold = (touch) => this.draggable || touch.stopPropagation();
    TOUCHES.forEach((name) => this.node.addEventListener(name, withhold, { capture: true, passive: true }));
  }

  /** Plotly remembers a plot's first axes and goes back to them, so a new view starts on a clean plot. */
  draw(figure, theme) {
    if (this.view !== figure.layout.uirevision) {
      Plotly.purge(this.plot);
      this.plot.frame = null;
    }
    this.view = figure.layout.uirevision;
    return draw(this.plot, figure, theme);
  }

  inTheme(figure, theme) {
    const dark = isDark(this.node);
    const shaded = (trace) => (dark ? { ...trace, ...trace.meta?.dark } : trace);
    const outline = { width: 1.8, color: theme.text };
    const inked = (trace) => (trace.meta?.mark ? { ...trace, marker: { ...trace.marker, line: outline } } : trace);
    return { ...figure, data: figure.data.map(shaded).map(inked) };
  }

  /** Where no sketch will do, as in 3-D, Plotly redraws, with the paths of `before` faint. */
  sketch(figure, before, theme, reframed) {
    if (!reframed && canSketch(this.plot, figure)) return sketch(this.plot, this.inTheme(figure, theme), theme);
    const paths = before.data.filter(({ type, mode }) => type === "scatter3d" && mode === "lines");
    const faint = paths.map((path) => ({ ...path, opacity: 0.18, meta: { still: true } }));
    return this.show({ ...figure, data: [...figure.data, ...faint] }, theme);
  }

  async show(figure, theme) {
    this.figure = figure;
    this.lines = figure.data.flatMap((trace, index) => {
      if (!trace.line || !trace.legendgroup || trace.meta?.still || trace.meta === "ink" || trace.visible === false) return [];
      const [x, y, z] = [trace.x, trace.y, trace.z ?? []].map(numbers);
      return [{ index, trace, x, y, z, times: trace.customdata ? numbers(trace.customdata) : x }];
    });
    this.area = null;
    await this.draw(this.inTheme(figure, theme), theme);
    this.plot.removeAllListeners("plotly_afterplot");
    if (!figure.layout.scene) this.plot.on("plotly_afterplot", () => (this.measure(), this.player.paint()));
    this.measure();
  }

  /** Lay the sheet over the plotting area. */
  measure() {
    this.area = areaOf(this.plot);
    this.sheet.replaceChildren();
    if (!this.area) return;
    const { left, top, width, height } = this.area;
    this.sheet.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
  }

  /** The point under the pointer, to as many decimals as a pixel is worth; null outside the plotting area. */
  pointAt({ clientX, clientY }) {
    const { left, bottom, width, height } = this.sheet.getBoundingClientRect();
    const shares = [(clientX - left) / width, (bottom - clientY) / height];
    if (!this.area || !shares.every((share) => share >= 0 && share <= 1)) return null;
    return [this.area.xaxis, this.area.yaxis].map(({ range: [low, high] }, axis) => {
      const decimals = Math.min(20, Math.max(0, Math.ceil(Math.log10(200 / Math.abs(high - low)))));
      return Number((low + shares[axis] * (high - low)).toFixed(decimals));
    });
  }

  paint(time, { trails = false, cursor = false }) {
    if (!this.area) return;
    const [under, heads] = [[], []];
    if (cursor) {
      const [x] = toPixels(this.area, [time, 1]);
      under.push(svg("line", { class: "lab-cursor", x1: x, x2: x, y1: 0, y2: this.area.height }));
    }
    for (const line of this.lines.filter(({ times }) => times[0] <= time)) {
      const { color, width } = line.trace.line;
      const opacity = line.trace.opacity ?? 1;
      // A noisy path, drawn faintly, keeps only a comet's tail.
      const pixels = upTo(line, time).slice(trails ? (opacity < 1 ? -COMET : 0) : -1).map((point) => toPixels(this.area, point));
      const [cx, cy] = pixels.at(-1);
      if (trails) under.push(svg("polyline", { points: pixels.join(" "), stroke: color, "stroke-width": width + 0.5 }));
      if (Number.isFinite(cx + cy)) heads.push(svg("circle", { cx, cy, r: opacity < 1 ? 4.5 : 6, fill: color }));
    }
    this.sheet.replaceChildren(...under, ...heads);
  }

  /** In 3-D no sheet can follow the camera, so the paths themselves are cut short. */
  cut(time) {
    if (!this.lines.length) return null;
    const cut = (name) => this.lines.map((line) => line[name].slice(0, line.times.findLastIndex((then) => then <= time) + 1));
    return Plotly.restyle(this.plot, { x: cut("x"), y: cut("y"), z: cut("z") }, this.lines.map(({ index }) => index));
  }
}

class Player {
  map = new Panel("map", this);
  curve = new Panel("curve", this);
  step = new Panel("step", this);
  legend = new Legend(() => this.draw());
  stepLegend = new Legend(() => this.drawStep(true));
  button = element("button", { type: "button", className: "lab-play", onclick: () => (this.frame ? this.pauseOnStep() : this.play()) });
  dragSwitch = element("button", { type: "button", className: "lab-drag", ariaPressed: false, onclick: () => this.switchDragging() });
  slider = element("input", { type: "range", min: 0, oninput: () => this.scrub() });
  clock = element("span", { className: "lab-clock" });
  heading = element("p", { className: "lab-heading" });
  node = element(
    "div",
    { className: "lab-charts lab-player" },
    element("div", { className: "lab-transport" }, this.button, this.slider, this.clock),
    this.legend.node,
    this.map.node,
    this.curve.node,
    element("div", { className: "lab-inspector" }, this.heading, this.stepLegend.node, this.step.node),
  );
  time = 1;
  following = false; // whether the paths stop at `time`; at rest they are drawn whole
  drawing = Promise.resolve();
  follower = new Follower(this);

  constructor() {
    this.pause();
    this.map.node.append(this.dragSwitch);
    this.map.plot.addEventListener("pointerdown", (down) => this.press(down));
    this.map.plot.addEventListener("pointercancel", () => this.pressing?.abort()); // the finger went on to scroll
  }

  switchDragging() {
    this.dragSwitch.ariaPressed = this.map.draggable = !this.map.draggable;
  }

  /** Plotly covers the page during a press, so no click event arrives. A drag zooms, and a double click zooms out. */
  press(down) {
    const second = down.timeStamp - this.pressedAt < DOUBLE_CLICK;
    const point = down.button === 0 && down.target.closest(".nsewdrag") && this.map.pointAt(down);
    this.pressing?.abort();
    const { signal } = (this.pressing = new AbortController());
    const release = (up) => {
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 5) return;
      const zoomed = String(this.map.plot.layout.xaxis.range) !== String(this.scene.map.layout.xaxis.range);
      this.pressedAt = up.timeStamp;
      setTimeout(() => signal.aborted || this.onStart?.(point), zoomed ? DOUBLE_CLICK : 0);
    };
    if (point && !second) window.addEventListener("pointerup", release, { once: true, capture: true, signal });
  }

  sketch({ scene, window }) {
    if (!scene || !this.scene) return;
    this.shown = null;
    this.legend.update([scene.curve]);
    const before = this.legend.filter(this.scene.map);
    this.map.sketch(this.legend.filter(scene.map), before, this.theme, String(window) !== String(this.window));
    this.curve.sketch(this.legend.filter(scene.curve), this.scene.curve, this.theme);
    this.window = window;
  }

  show({ scene, stamp, window }) {
    this.node.classList.toggle("lab-stale", !scene);
    this.node.hidden = !scene && !this.scene;
    Object.assign(this, { stamp, window });
    if (!scene) return;
    const theme = themeOf(this.node);
    const text = JSON.stringify([scene, theme]);
    if (text === this.shown) return;
    const [figure, times, captions] = scene.film;
    const rows = (trace) => ({ trace, x: numbers(trace.x), y: numbers(trace.y) });
    this.film = { layout: figure.layout, rows: figure.data.map(rows), times: numbers(times), captions };
    Object.assign(this, { scene, theme, shown: text, following: Boolean(this.frame) });
    this.end = Math.max(0, ...scene.curve.data.map((trace) => numbers(trace.x).at(-1)));
    this.time = Math.min(this.time, this.end) || Math.min(1, this.end);
    Object.assign(this.slider, { max: this.end, step: scene.unit === "Step" ? 1 : this.end / 300, ariaLabel: scene.unit });
    this.node.classList.toggle("lab-empty", !scene.curve.data.length);
    this.button.disabled = this.slider.disabled = !this.end;
    this.dragSwitch.textContent = scene.map.layout.scene ? "Drag to turn" : "Drag to zoom";
    this.map.plot.ariaLabel = "Chart: the paths on the surface";
    this.curve.plot.ariaLabel = `Chart: ${scene.curve.layout.yaxis.title?.text ?? "empty"}`;
    this.step.plot.ariaLabel = "Chart: one step";
    this.legend.update([scene.curve]);
    this.stepLegend.update([figure]);
    this.draw();
  }

  draw() {
    this.drawing = this.drawing.finally(async () => {
      await this.map.show(this.legend.filter(this.scene.map), this.theme);
      await this.curve.show(this.legend.filter(this.scene.curve), this.theme);
      this.cutAt = Infinity;
      this.drawStep(true);
      this.paint();
    });
  }

  drawStep(anyway = false) {
    const { layout, rows, times, captions } = this.film;
    const place = placeAt(times, this.time);
    if (place === this.place && !anyway) return;
    this.place = place;
    const row = (values) => Array.from(values.slice(...[place, place + 1].map((at) => (at * values.length) / times.length)));
    this.step.figure = this.stepLegend.filter({ layout, data: rows.map(({ trace, x, y }) => ({ ...trace, x: row(x), y: row(y) })) });
    this.step.draw(this.step.figure, this.theme);
    const when = this.scene.unit === "Step" ? `step ${place} → ${place + 1}` : `epoch ${times[place].toFixed(1)}`;
    const words = [element("b", {}, this.scene.inspected), element("span", {}, `${when}: ${captions[place]}`)];
    this.heading.replaceChildren(...(captions[place] ? words : []));
  }

  paint() {
    const { unit, map } = this.scene;
    const written = (time) => (unit === "Step" ? Math.floor(time + 1e-6) : time.toFixed(1));
    this.slider.value = unit === "Step" ? written(this.time) : this.time;
    this.clock.textContent = this.slider.ariaValueText = `${unit} ${written(this.time)} of ${written(this.end)}`;
    this.node.classList.toggle("lab-following", this.following);
    this.map.paint(this.time, { trails: this.following });
    this.curve.paint(this.time, { cursor: true });
    const cutAt = this.following ? written(this.time) : Infinity;
    if (map.layout.scene && this.map.figure?.layout.scene && cutAt !== this.cutAt) this.map.cut((this.cutAt = cutAt) * 1);
  }

  go(time) {
    this.time = time;
    this.following = true;
    this.drawStep();
    this.paint();
  }

  scrub() {
    this.pause();
    this.go(this.slider.valueAsNumber);
  }

  /** Time runs as a square, because most happens in the first few steps. */
  play() {
    let progress = this.following && this.time < this.end ? Math.sqrt(this.time / this.end) : 0;
    let before = performance.now();
    const tick = (now) => {
      const duration = this.scene.unit === "Step" ? Math.min(LONGEST_PLAY, 600 * this.end) : LONGEST_PLAY;
      progress = Math.min(1, progress + Math.max(0, now - before) / (duration || 1));
      before = now;
      this.go(this.end * progress ** 2);
      if (progress < 1) this.frame = requestAnimationFrame(tick);
      else this.pause();
    };
    this.frame = requestAnimationFrame(tick);
    this.label("Pause");
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    this.label("Play");
  }

  /** Between two steps a path's head is at no iterate, so it goes back to the step that the clock shows. */
  pauseOnStep() {
    this.pause();
    const { times } = this.film;
    this.go(this.scene.unit === "Step" ? Math.floor(this.time + 1e-6) : times[placeAt(times, this.time)]);
  }

  label(word) {
    this.button.textContent = this.button.dataset.action = word;
  }

  remove() {
    this.pause();
    this.follower.remove();
    [this.map, this.curve, this.step].forEach(({ plot }) => remove(plot));
    this.node.remove();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const [player, close] = viewOf(parentElement, () => new Player());
  player.node.classList.toggle("lab-clickable", data.clickable);
  player.onStart = data.clickable ? (point) => setTriggerValue("start", point) : null;
  player.follower.update(data, setTriggerValue);
  return close;
}
