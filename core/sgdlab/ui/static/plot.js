// One Plotly chart: theme, drawing in place, resizing and saving.
import { element, Plotly } from "./page.js";

const PAPER = { text: "#1f2733", grid: "#e4e7ec", background: "#ffffff", font: "Helvetica, Arial, sans-serif" };
const ARRAYS = { u1: Uint8Array, f4: Float32Array, f8: Float64Array };

/** The numbers in an array that the server packed. */
export function unpack({ dtype, bdata }) {
  return new ARRAYS[dtype](Uint8Array.from(atob(bdata), (letter) => letter.charCodeAt(0)).buffer);
}

export const numbers = (array) => (array.bdata === undefined ? array : unpack(array));

/** The plotting area, which is the rectangle that Plotly drags on, with its axes. Null if there is none. */
export function areaOf(plot) {
  const box = plot.querySelector(".nsewdrag")?.getBoundingClientRect();
  const { xaxis, yaxis, scene } = plot.layout ?? {};
  if (!box || scene || !xaxis?.range || !yaxis?.range || xaxis.visible === false) return null;
  const { left, top } = plot.getBoundingClientRect();
  return { left: box.left - left, top: box.top - top, width: box.width, height: box.height, xaxis, yaxis };
}

export function toPixels({ width, height, xaxis, yaxis }, [x, y]) {
  const share = ({ type, range: [low, high] }, value) => ((type === "log" ? Math.log10(value) : value) - low) / (high - low);
  return [width * share(xaxis, x), height * (1 - share(yaxis, y))];
}

export function themeOf(node) {
  const style = getComputedStyle(node);
  const read = (name) => style.getPropertyValue(`--st-${name}`).trim();
  return { text: read("text-color"), grid: "rgba(128,136,150,0.2)", background: read("background-color"), font: read("font") };
}

/** A figure in a theme's colours. A trace with meta "ink" is drawn in the colour of the text. */
export function themed({ data, layout }, theme) {
  // Checking tick labels for overflow measures each one, which slows a redraw. The margins leave them room.
  const lines = { gridcolor: theme.grid, linecolor: "#8a92a0", tickcolor: "#8a92a0", showline: true, ticklabeloverflow: "allow" };
  const wall = { gridcolor: theme.grid, showbackground: false, zeroline: false };
  const template = {
    layout: {
      font: { color: theme.text, family: theme.font, size: 13 },
      paper_bgcolor: theme.background,
      plot_bgcolor: theme.background,
      xaxis: lines,
      yaxis: lines,
      scene: { xaxis: wall, yaxis: wall, zaxis: wall },
      hoverlabel: { namelength: -1 },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8a92a0", activecolor: theme.text },
    },
  };
  const inked = (trace) => ({ ...trace, line: { ...trace.line, color: theme.text }, marker: { ...trace.marker, color: theme.text } });
  return {
    data: data.map((trace) => (trace.meta === "ink" ? inked(trace) : { ...trace })),
    // Plotly writes the zoom into the layout that it is given.
    layout: { showlegend: false, ...structuredClone(layout), template },
  };
}

const CONFIG = {
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"]],
  showTips: false,
  showAxisDragHandles: false,
  typesetMath: false,
};

const AT_ONCE = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };
const overtaken = (error) => error && Promise.reject(error); // Plotly rejects with nothing when a newer frame takes over

/** To place an axis title Plotly measures every tick label, on every redraw. The stylesheet needs no measuring. */
function titlesAsText(node, layout) {
  const { l = 0, r = 0, t = 0, b = 0 } = layout.margin ?? {};
  node.parentElement.style.setProperty("--lab-margin", `${t}px ${r}px ${b}px ${l}px`);
  node.titles ??= ["x", "y"].map((letter) => element("span", { className: `lab-title-${letter}`, ariaHidden: "true" }));
  if (!node.titles[0].isConnected) node.after(element("div", { className: "lab-titles" }, ...node.titles));
  [layout.xaxis, layout.yaxis].forEach((axis, place) => {
    const text = axis?.automargin ? "" : (axis?.title?.text ?? "");
    if (text) delete axis.title;
    if (node.titles[place].source !== text) node.titles[place].replaceChildren(...words(text));
    node.titles[place].source = text;
  });
}

/** A label in Plotly's markup, as text with subscripts. */
export function words(label) {
  if (!/[<&]/.test(label)) return [label];
  const parts = [...new DOMParser().parseFromString(label, "text/html").body.childNodes];
  return parts.map((part) => (part.nodeName === "SUB" ? element("sub", {}, part.textContent) : part.textContent));
}

/** Draw or redraw `figure` in `node`, which the stylesheet sizes. */
export function draw(node, figure, theme = themeOf(node)) {
  if (!node.resizes) {
    node.resizes = new ResizeObserver(([{ contentRect: { width, height } }]) => {
      const drawn = node.layout && Math.abs(width - node.size.width) + Math.abs(height - node.size.height) > 1;
      node.size = { width, height };
      if (drawn && width > 10) Plotly.relayout(node, node.size);
    });
    node.size = { width: node.clientWidth, height: node.clientHeight };
    node.resizes.observe(node);
  }
  node.sketch?.remove();
  node.figure = figure;
  const { data, layout } = themed(figure, theme);
  // Between frames of a scrubber the axes are held, so only the lines need moving.
  const frame = JSON.stringify([layout, data.map(({ x, y, ...look }) => look)]);
  const held = layout.xaxis?.range && layout.yaxis?.range && data.every(({ type, y }) => type === "scatter" && y.length);
  if (held && frame === node.frame) return Plotly.animate(node, { data: data.map(({ x, y }) => ({ x, y })) }, AT_ONCE).catch(overtaken);
  node.frame = frame;
  titlesAsText(node, layout);
  return Plotly.react(node, data, { ...layout, ...node.size }, layout.scene ? { displayModeBar: false } : CONFIG);
}

export function remove(node) {
  node.resizes?.disconnect();
  Plotly.purge(node);
  node.remove();
}

/** `content()` gives the figure and its stamp as they are at the click. */
export function saveButtons(node, content) {
  const button = (format) =>
    element("button", {
      type: "button",
      textContent: format.toUpperCase(),
      title: `Save this chart as ${format.toUpperCase()}`,
      onclick: () => save(node, ...content(), format),
    });
  return element("div", { className: "lab-save" }, button("png"), button("svg"));
}

/** Download the chart as it is zoomed, on white, with a legend, and with `stamp` under it. */
function save(node, figure, stamp, format) {
  const { data, layout } = themed(figure, PAPER);
  const named = new Set();
  data.forEach((trace) => {
    trace.showlegend = Boolean(trace.name) && trace.showlegend !== false && !named.has(trace.name);
    if (trace.showlegend) named.add(trace.name);
  });
  for (const axis of ["xaxis", "yaxis"]) {
    if (layout[axis] && node.layout[axis]?.autorange === false) layout[axis].range = node.layout[axis].range;
  }
  const entities = (text) => text.replace(/[&<>$%]/g, (letter) => `&#${letter.charCodeAt(0)};`);
  const lines = (stamp.match(/\S.{0,165}(?=\s|$)|\S{1,166}/g) ?? []).map(entities);
  const note = { text: lines.join("<br>"), showarrow: false, align: "left", font: { size: 10 } };
  const corner = { xref: "paper", yref: "paper", x: 0, y: 0, xanchor: "left", yanchor: "top", yshift: -56 };
  Object.assign(layout, {
    showlegend: true,
    legend: { traceorder: "normal" },
    annotations: [...(layout.annotations ?? []), { ...note, ...corner }],
    margin: { ...layout.margin, t: 44, b: 68 + 13 * lines.length },
  });
  const size = { width: 960, height: 540 + 13 * lines.length, scale: format === "png" ? 2 : 1 };
  return Plotly.downloadImage({ data, layout }, { format, filename: "sgdlab", ...size });
}
