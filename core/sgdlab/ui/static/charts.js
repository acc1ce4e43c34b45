// A row of charts under one legend: the component behind ui/chart.py.
import { Legend } from "./legend.js";
import { Follower } from "./live.js";
import { element } from "./page.js";
import { draw, remove, saveButtons, themeOf, words } from "./plot.js";
import { sketch } from "./sketch.js";

export class Charts {
  legend = new Legend(() => this.draw());
  grid = element("div", { className: "lab-grid" });
  node = element("div", { className: "lab-charts" }, this.legend.node, this.grid);
  plots = [];
  figures = [];
  stamp = "";
  onClick = null;

  show(figures, height) {
    this.figures = figures;
    this.theme = themeOf(this.node);
    this.grid.style.setProperty("--lab-height", `${height}px`);
    while (this.plots.length > figures.length) {
      const plot = this.plots.pop();
      plot.parentElement.remove();
      remove(plot);
    }
    while (this.plots.length < figures.length) this.add(this.plots.length);
    this.legend.update(figures);
    return this.draw();
  }

  add(place) {
    const plot = element("div", { className: "lab-plot", role: "group" });
    const saving = saveButtons(plot, () => [this.legend.filter(this.figures[place]), this.stamp]);
    this.grid.append(element("figure", {}, plot, saving));
    this.plots.push(plot);
  }

  draw() {
    return Promise.all(
      this.plots.map(async (plot, place) => {
        const figure = this.figures[place];
        const titles = [figure.layout.yaxis?.title?.text, figure.layout.xaxis?.title?.text].filter(Boolean);
        plot.ariaLabel = element("span", {}, ...words(`Chart: ${titles.join(" against ")}`)).textContent;
        await draw(plot, this.legend.filter(figure), this.theme);
        plot.removeAllListeners?.("plotly_click");
        plot.on?.("plotly_click", ({ points: [{ x, y, curveNumber }] }) => {
          this.onClick?.({ figure: place, trace: curveNumber, x, y });
        });
      }),
    );
  }

  remove() {
    this.plots.forEach(remove);
    this.node.remove();
  }
}

/** One view for each mounted component: Streamlit calls a component again on every change. */
export function viewOf(parentElement, make) {
  if (!parentElement.labView) {
    parentElement.labView = make();
    parentElement.append(parentElement.labView.node);
  }
  const close = () => {
    parentElement.labView?.remove();
    delete parentElement.labView;
  };
  // Streamlit also cleans up after a call that a newer one overtook, while the component is still on the page.
  return [parentElement.labView, () => setTimeout(() => parentElement.isConnected || close())];
}

/** The charts of a page, which follow its sliders if it offers that. */
class LiveCharts {
  charts = new Charts();
  node = this.charts.node;
  follower = new Follower(this);

  show({ figures, stamp, height }) {
    this.node.classList.toggle("lab-stale", !figures);
    if (!figures) return;
    this.charts.stamp = stamp;
    // After a drag the page sends the last frame again.
    const drawn = JSON.stringify([figures, height, themeOf(this.node)]);
    if (drawn !== this.drawn) this.charts.show(figures, height);
    this.drawn = drawn;
  }

  sketch({ figures }) {
    const { legend, plots, theme } = this.charts;
    if (figures?.length !== plots.length) return;
    this.drawn = null;
    legend.update(figures);
    plots.forEach((plot, place) => sketch(plot, legend.filter(figures[place]), theme));
  }

  remove() {
    this.follower.remove();
    this.charts.remove();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const [view, close] = viewOf(parentElement, () => new LiveCharts());
  view.charts.onClick = data.clickable ? (point) => setTriggerValue("click", point) : null;
  view.follower.update(data, setTriggerValue);
  return close;
}
