// Loaded once on every page: adds the styles, and fetches Plotly.

import "./uploads.js";

function load(tag, attributes) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement(tag), attributes, { onload, onerror }));
  });
}

const here = (name) => new URL(name, import.meta.url).href;

await Promise.all([
  load("link", { rel: "stylesheet", href: here("all.css") }),
  load("script", { src: here("plotly.min.js") }),
]);

export const Plotly = window.Plotly;

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
