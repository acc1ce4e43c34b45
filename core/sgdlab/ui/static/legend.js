// One legend for several charts. As HTML it wraps on a phone, never covers data, and works from the keyboard.
import { element } from "./page.js";
import { words } from "./plot.js";

const groupOf = (trace) => trace.legendgroup ?? trace.name;
const SIGNS = { star: "★", x: "✕", "circle-open": "○", "diamond-open": "◇", "triangle-up-open": "△", "square-open": "□" };

export class Legend {
  node = element("div", { className: "lab-legend" });
  hidden = new Set();

  constructor(redraw) {
    this.redraw = redraw;
  }

  /** The figure without the curves that were clicked away, and without the markers and notes that bear their names. */
  filter({ data, layout }) {
    const shown = (items) => items?.filter(({ name }) => !this.hidden.has(name));
    return {
      data: data.map((trace) => ({ ...trace, visible: !this.hidden.has(groupOf(trace)) })),
      layout: { ...layout, annotations: shown(layout.annotations), shapes: shown(layout.shapes) },
    };
  }

  update(figures) {
    const entries = new Map();
    const traces = figures.flatMap((figure) => figure.data).filter((trace) => trace.name && trace.showlegend !== false);
    for (const trace of traces.sort((a, b) => (a.legendrank ?? 1000) - (b.legendrank ?? 1000))) {
      if (!entries.has(trace.name)) entries.set(trace.name, trace);
    }
    const looks = JSON.stringify([...entries.values()].map(({ name, line, fillcolor }) => [name, line, fillcolor]));
    if (looks === this.looks) return;
    this.looks = looks;
    const groups = new Set();
    this.node.replaceChildren(
      ...[...entries.values()].map((trace) => {
        const leads = !groups.has(groupOf(trace));
        groups.add(groupOf(trace));
        return this.entry(trace, leads);
      }),
    );
  }

  /** The first entry of a group switches it on and off; later ones only explain. */
  entry(trace, leads) {
    const colour = trace.meta === "ink" ? "currentColor" : (trace.line?.color ?? trace.marker?.color);
    const key = element("span", { className: "lab-key" });
    if (trace.fillcolor) Object.assign(key.style, { background: trace.fillcolor, height: "12px" });
    else if (trace.mode === "markers" && trace.marker.symbol in SIGNS) {
      Object.assign(key, { textContent: SIGNS[trace.marker.symbol], ariaHidden: "true" });
      Object.assign(key.style, { color: colour, width: "auto" });
    } else if (trace.mode === "markers" || trace.type === "bar") {
      Object.assign(key.style, { background: colour, width: "10px", height: "10px", borderRadius: "5px" });
    } else {
      const pattern = { solid: "solid", dot: "dotted" }[trace.line?.dash ?? "solid"] ?? "dashed";
      Object.assign(key.style, { borderTop: `0.2rem ${pattern} ${colour}`, opacity: trace.opacity ?? 1 });
    }
    if (!leads) return element("span", {}, key, ...words(trace.name));
    const group = groupOf(trace);
    const button = element("button", { type: "button", title: "Show or hide" }, key, ...words(trace.name));
    button.ariaPressed = !this.hidden.has(group);
    button.onclick = () => {
      if (!this.hidden.delete(group)) this.hidden.add(group);
      button.ariaPressed = !this.hidden.has(group);
      this.redraw();
    };
    return button;
  }
}
