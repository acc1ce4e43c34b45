// A slider over frames that are all in the browser already: the component behind ui/scrubber.py.
import { Charts, viewOf } from "./charts.js";
import { element } from "./page.js";
import { unpack } from "./plot.js";

const FRAME = 180; // milliseconds

class Scrubber {
  charts = new Charts();
  input = element("input", { type: "range", min: 0, step: 1 });
  name = element("span");
  tick = element("b", { ariaHidden: "true" });
  caption = element("p", { className: "lab-caption", role: "status" });
  button = element("button", { type: "button", className: "lab-play", onclick: () => (this.playing ? this.pause() : this.play()) });
  bar = element("div", { className: "lab-scrub" }, this.button, element("label", {}, this.name, this.input), this.tick, this.caption);
  node = element("div", { className: "lab-scrubber" }, this.bar, this.charts.node);
  /** Places reported to the server, which it has yet to send back. */
  reported = [];

  constructor() {
    this.pause();
    this.input.oninput = () => {
      this.pause();
      this.draw();
    };
    this.input.onchange = () => {
      if (!this.data.reports) return;
      this.reported.push(this.input.valueAsNumber);
      this.report("release", this.input.valueAsNumber);
    };
  }

  update(data, report) {
    const arrays = data.arrays.map(unpack);
    const whole = (trace) =>
      Object.fromEntries(Object.entries(trace).map(([name, value]) => [name, arrays[value?.shared] ?? value]));
    const traces = data.traces.map(whole);
    this.frames = data.frames.map((frame) => frame.map((figure) => ({ ...figure, data: figure.data.map((at) => traces[at]) })));
    this.name.textContent = data.label;
    this.button.hidden = !data.plays;
    this.input.max = data.frames.length - 1;
    this.tick.style.minWidth = `${Math.max(0, ...data.ticks.map((tick) => tick.length))}ch`;
    // An echo of an earlier release must not pull back a hand that has moved on.
    const echo = this.reported.indexOf(data.selected);
    const otherTicks = String(data.ticks) !== String(this.data?.ticks);
    if (otherTicks || (echo < 0 && data.selected !== this.data.selected)) {
      this.input.value = data.selected;
      this.reported = [];
    } else this.reported.splice(0, echo + 1);
    Object.assign(this, { data, report });
    this.charts.onClick = data.clickable ? (point) => report("click", point) : null;
    return this.draw();
  }

  draw() {
    const place = this.input.valueAsNumber;
    this.tick.textContent = this.input.ariaValueText = this.data.ticks[place];
    this.caption.textContent = this.data.captions[place] ?? "";
    this.charts.node.classList.toggle("lab-stale", !this.frames[place].length);
    if (!this.frames[place].length) return;
    this.charts.stamp = `${this.data.stamp} | shown at ${this.data.label} = ${this.data.ticks[place]}`;
    return this.charts.show(this.frames[place], this.data.height);
  }

  /** Each frame waits for the last to be drawn, so a slow machine plays slowly rather than falling behind. */
  async play() {
    const run = (this.playing = Symbol());
    this.button.textContent = this.button.dataset.action = "Pause";
    const last = () => this.frames.length - 1;
    let place = this.input.valueAsNumber < last() ? this.input.valueAsNumber + 1 : 0;
    for (; this.playing === run && place <= last(); place++) {
      this.input.value = place;
      await Promise.all([this.draw(), new Promise((done) => setTimeout(done, FRAME))]);
    }
    if (this.playing === run) this.pause();
  }

  pause() {
    this.playing = null;
    this.button.textContent = this.button.dataset.action = "Play";
  }

  remove() {
    this.pause();
    this.charts.remove();
    this.node.remove();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const [scrubber, close] = viewOf(parentElement, () => new Scrubber());
  scrubber.node.classList.toggle("lab-stale", !data.frames.length);
  scrubber.input.disabled = !data.frames.length;
  if (data.frames.length) scrubber.update(data, setTriggerValue);
  return close;
}
