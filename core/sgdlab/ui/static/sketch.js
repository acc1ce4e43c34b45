// A figure painted on a canvas over a chart's axes, which stay as they are. It takes a tenth of Plotly's time.
import { element } from "./page.js";
import { areaOf, draw, numbers, toPixels, words } from "./plot.js";

const FAINT = 0.18; // as in live.css
const FAR = 1e5; // pixels; a canvas drops a line to a point much further off
const DASHES = { dot: [1, 1], dash: [3, 3], longdash: [5, 5], dashdot: [3, 1, 1, 1] };
const SHAPES = {
  "cross-thin": "M-1 0H1M0 -1V1", "x-thin": "M-.7 -.7L.7 .7M-.7 .7L.7 -.7", diamond: "M0 -1L1 0L0 1L-1 0Z",
  square: "M-.7 -.7H.7V.7H-.7Z", "triangle-up": "M0 -.8L.8 .5H-.8Z", "triangle-down": "M0 .8L.8 -.5H-.8Z",
  "triangle-left": "M-.8 0L.5 .8V-.8Z", "triangle-right": "M.8 0L-.5 .8V-.8Z", circle: "M-.7 0a.7 .7 0 1 0 0 -.01Z",
};

/** What the axes measure. A title may go on after a comma, as in "…, median". */
const quantities = ({ layout }) =>
  String([layout.xaxis, layout.yaxis].map((axis) => [axis?.type, axis?.title?.text.split(",")[0]]));
const groundOf = (figure) => figure.data.find(({ type }) => type === "contour");

export const canSketch = (plot, figure) => plot.figure && quantities(plot.figure) === quantities(figure) && areaOf(plot);

/** Plotly's own curves stay beneath, faint, to show where the drag began. `draw` ends it. */
export function sketch(plot, figure, theme) {
  if (!canSketch(plot, figure)) return draw(plot, figure, theme);
  plot.sketch ??= new Sketch(plot, theme);
  return plot.sketch.paint(figure);
}

class Sketch {
  constructor(plot, theme) {
    Object.assign(this, { plot, theme, area: areaOf(plot) });
    const [width, height] = [plot.clientWidth, plot.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    this.canvas = element("canvas", { className: "lab-sketch", width, height, ariaHidden: "true" });
    this.pen = this.canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(this.area.left, this.area.top);
    this.pen.lineJoin = "bevel";
    plot.append(this.canvas);
    plot.classList.add("lab-sketched");
  }

  remove() {
    this.canvas.remove();
    this.plot.classList.remove("lab-sketched", "lab-regrounded");
    this.plot.sketch = null;
  }

  paint(figure) {
    const { pen, area, plot } = this;
    this.figure = figure;
    pen.clearRect(-area.left, -area.top, this.canvas.width / devicePixelRatio, this.canvas.height / devicePixelRatio);
    pen.save();
    pen.beginPath();
    pen.rect(0, 0, area.width, area.height);
    pen.clip();
    const ground = groundOf(figure);
    const regrounded = Boolean(ground) && ground.z.bdata !== groundOf(plot.figure).z.bdata;
    plot.classList.toggle("lab-regrounded", regrounded);
    if (regrounded) {
      this.ground(ground);
      this.traces(plot.figure, FAINT);
    }
    this.traces(figure, 1);
    figure.layout.shapes?.forEach((shape) => this.rule(shape));
    pen.restore();
    figure.layout.annotations?.forEach((note) => this.note(note));
  }

  traces({ data }, opacity) {
    for (const trace of data.filter(({ type, visible }) => type === "scatter" && visible !== false)) {
      const y = numbers(trace.y);
      const points = Array.from(numbers(trace.x), (x, place) => toPixels(this.area, [x, y[place]]));
      this.pen.globalAlpha = opacity * (trace.opacity ?? 1);
      if (trace.fillcolor) {
        this.pen.fillStyle = trace.fillcolor;
        this.pen.fill(path(points));
      }
      const ink = trace.meta === "ink" ? { color: this.theme.text } : {};
      if (trace.mode.includes("lines")) this.stroke(points, { ...trace.line, ...ink });
      if (trace.mode.includes("markers")) this.markers(points, trace.marker);
      if (trace.mode.includes("text")) {
        const above = trace.textposition.startsWith("top");
        this.write(trace.text[0], points[0][0], points[0][1] + (above ? -14 : 15), "center", trace.textfont);
      }
    }
    this.pen.globalAlpha = 1;
  }

  stroke(points, { color, width = 2, dash }) {
    Object.assign(this.pen, { strokeStyle: color, lineWidth: width });
    this.pen.setLineDash((DASHES[dash] ?? []).map((length) => length * Math.max(width, 3)));
    this.pen.stroke(path(points));
  }

  markers(points, { symbol = "circle", size, color, line }) {
    const shape = new Path2D(SHAPES[symbol.replace("-open", "")] ?? SHAPES.circle);
    const [all, radius] = [new Path2D(), 0.7 * size];
    for (const [e, f] of points.filter(([x, y]) => Math.abs(x) + Math.abs(y) < FAR)) {
      all.addPath(shape, { a: radius, d: radius, e, f });
    }
    const open = symbol.endsWith("-open");
    Object.assign(this.pen, { fillStyle: color, strokeStyle: open ? color : line?.color, lineWidth: line?.width });
    this.pen.setLineDash([]);
    if (!open) this.pen.fill(all);
    if (line) this.pen.stroke(all);
  }

  /** A place on the chart, where each coordinate is a value on its axis or else a share of the plotting area. */
  place(x, y, xref = "x", yref = "y") {
    const [left, top] = toPixels(this.area, [x, y]);
    return [xref === "x" ? left : x * this.area.width, yref === "y" ? top : (1 - y) * this.area.height];
  }

  rule({ x0, x1, y0, y1, xref, yref, line }) {
    this.stroke([this.place(x0, y0, xref, yref), this.place(x1, y1, xref, yref)], line);
  }

  note({ text, x, y, xref = "x", yref = "y", xanchor = "center", yanchor, xshift = 0, yshift = 0, font, ...arrow }) {
    // On a logarithmic axis Plotly places a note by its exponent.
    const value = (at, ref) => (this.area[`${ref}axis`]?.type === "log" ? 10 ** at : at);
    let [left, top] = this.place(value(x, xref), value(y, yref), xref, yref);
    if (!(left >= -1 && left <= this.area.width + 1 && top >= -1 && top <= this.area.height + 1)) return;
    if (arrow.ayref) {
      const tip = [left, top];
      [left, top] = [left + arrow.ax, this.place(x, arrow.ay)[1]];
      this.stroke([tip, [left, top + 9 * Math.sign(tip[1] - top)]], { color: arrow.arrowcolor, width: 1 });
    }
    const inset = { left: 2, right: -2 }[xanchor] ?? 0;
    this.write(text, left + xshift + inset, top - yshift + ({ bottom: -9, top: 11 }[yanchor] ?? 0), xanchor, font);
  }

  /** A label may begin with a coloured sign. */
  write(label, x, y, textAlign, { size = this.figure.layout.font?.size ?? 13, weight = "" } = {}) {
    const { pen, theme } = this;
    const [text, colour] = [element("span", {}, ...words(label)).textContent, label.match(/color:(#\w+)/)?.[1]];
    Object.assign(pen, { font: `${weight} ${size}px ${theme.font}`, textAlign, textBaseline: "middle", fillStyle: theme.text });
    pen.fillText(text, x, y);
    pen.fillStyle = colour;
    if (colour) pen.fillText(text[0], x, y);
  }

  /** Each pixel takes the shade of its band of height, and a darker one where the band changes. */
  ground({ x, y, z, contours, colorscale }) {
    const [xs, ys, heights] = [x, y, z].map(numbers);
    const [width, height] = [this.area.width, this.area.height].map(Math.ceil);
    const [left, bottom] = toPixels(this.area, [xs[0], ys[0]]);
    const [right, top] = toPixels(this.area, [xs.at(-1), ys.at(-1)]);
    const bands = Math.round(1 / contours.size);
    const [shades, edges] = [0, 0.3].map((grey) => palette(colorscale, bands, grey));
    const image = new ImageData(width, height);
    const [pixels, above, row] = [new Uint32Array(image.data.buffer), new Int8Array(width), new Float32Array(xs.length)];
    const cell = (share, count) => Math.min(Math.max(share, 0), 1 - 1e-9) * (count - 1);
    const columns = Float64Array.from(above, (_, i) => cell((i + 0.5 - left) / (right - left), xs.length));
    for (let j = 0; j < height; j++) {
      const v = cell((j + 0.5 - bottom) / (top - bottom), ys.length);
      const start = Math.floor(v) * xs.length;
      for (let k = 0; k < row.length; k++) row[k] = heights[start + k] * (1 - (v % 1)) + heights[start + k + xs.length] * (v % 1);
      for (let i = 0; i < width; i++) {
        const k = columns[i] | 0;
        const level = row[k] + (row[k + 1] - row[k]) * (columns[i] - k);
        const band = Math.min(bands, Math.max(0, (level * bands + 0.5) | 0));
        const edge = i && j && (band !== above[i] || band !== above[i - 1]);
        if (!Number.isNaN(level)) pixels[j * width + i] = (edge ? edges : shades)[band];
        above[i] = band;
      }
    }
    const tile = new OffscreenCanvas(width, height);
    tile.getContext("2d").putImageData(image, 0, 0);
    this.pen.drawImage(tile, 0, 0);
  }
}

/** A pixel for each band of a colour scale, mixed with this share of grey. */
function palette(scale, bands, grey) {
  const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const bytes = Array.from({ length: bands + 1 }, (_, band) => {
    const next = Math.max(1, scale.findIndex(([stop]) => stop >= band / bands));
    const [[from, low], [to, high]] = [scale[next - 1], scale[next]];
    const share = (band / bands - from) / (to - from);
    const mixed = channels(low).map((value, k) => value + share * (channels(high)[k] - value));
    return [...mixed.map((value) => value + grey * (135 - value)), 255];
  });
  return new Uint32Array(Uint8ClampedArray.from(bytes.flat()).buffer);
}

/** A line through the points, with a gap at each that is undefined. */
function path(points) {
  const line = new Path2D();
  let joined = false;
  for (const [x, y] of points) {
    const known = Number.isFinite(x + y);
    const shrink = Math.min(1, FAR / Math.max(Math.abs(x), Math.abs(y)));
    if (known) line[joined ? "lineTo" : "moveTo"](x * shrink, y * shrink);
    joined = known;
  }
  return line;
}
