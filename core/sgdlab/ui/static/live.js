// Follows a slider while it is held, by asking ui/live.py for a frame of each value. Streamlit hears only of the release.
import { element } from "./page.js";

const RETRY = 1000; // milliseconds
const STALLED = 5000;
const KEY_GRACE = 60; // for which a key's release waits for its frame, because Streamlit's rerun would hold that up
const KEYS = /^(Arrow|Page|Home$|End$)/;
const NO_CHANNEL = { note: "Let go to see it." };

/** One request at a time. It connects whenever it is needed. */
class Channel {
  connect() {
    if (this.socket?.readyState <= WebSocket.OPEN) return;
    this.socket = new WebSocket(new URL("../../live", import.meta.url).href.replace("http", "ws"));
    this.arrays = [];
  }

  /** Resolves with the answer, or with nothing if the channel fails. */
  async ask(request) {
    this.connect();
    const { socket } = this;
    const answer = Promise.withResolvers();
    const send = () => socket.send(JSON.stringify(request));
    const timer = setTimeout(() => (socket.close(), answer.resolve()), STALLED);
    socket.onmessage = ({ data }) => answer.resolve(this.read(data));
    socket.onclose = () => answer.resolve();
    if (socket.readyState === WebSocket.OPEN) send();
    else socket.onopen = send;
    return answer.promise.finally(() => clearTimeout(timer));
  }

  /** An array that the last frame had too comes as its place there. */
  read(text) {
    const arrays = [];
    const answer = JSON.parse(text, (_, value) => {
      if (value?.bdata === undefined && value?.same === undefined) return value;
      arrays.push(this.arrays[value.same] ?? value);
      return arrays.at(-1);
    });
    if (answer.frame) this.arrays = arrays;
    return answer;
  }
}

const channel = new Channel();
let asking = false;
let follower = null; // a page has one at most

const textOf = (input) => input.getAttribute("aria-valuetext");
const shows = (input, value) => (typeof value === "number" ? Number(textOf(input)) : textOf(input)) === value;

/** Keeps a view in step with the sliders. It has `node`, `sketch(frame)` for a drag, and `show(frame)` for rest. */
export class Follower {
  /** The sliders that the user has touched, by name. Only they can be ahead of the page. */
  inputs = new Map();
  watcher = new MutationObserver(() => this.step());
  note = element("p", { className: "lab-live-note", role: "status" });
  held = null;
  latest = null;
  sketching = false;

  constructor(view) {
    this.view = view;
    view.node.append(this.note);
  }

  /** `page` is the frame that Streamlit sent, with the values of its sliders. */
  update(page) {
    follower = page.live ? this : follower;
    this.page = page;
    if (this.latest) this.latest.outdated = true; // another control may have changed too
    if (page.live) channel.connect();
    this.step();
  }

  /** Whether `target` belongs to a slider that this page follows. */
  grab(target, by) {
    const input = target.closest?.('[data-testid="stSlider"]')?.querySelector("input:enabled");
    const name = input?.closest('[class*="st-key-"]').className.match(/st-key-(\S+)/)[1];
    if (!Object.hasOwn(this.page.live?.sliders ?? {}, name)) return false;
    clearTimeout(this.releasing);
    this.releasing = null;
    if (this.held?.input !== input || this.held.by !== by) this.release();
    this.held = { input, by };
    this.inputs.set(name, input);
    this.watcher.observe(input, { attributeFilter: ["aria-valuetext"] });
    return true;
  }

  release() {
    if (!this.held) return;
    const { input, by } = this.held;
    clearTimeout(this.releasing);
    this.held = this.releasing = null;
    if (by === "key") report(input);
    queueMicrotask(() => this.step());
  }

  releaseKey() {
    if (this.held?.by !== "key") return;
    if (asking) this.releasing ??= setTimeout(() => this.release(), KEY_GRACE);
    else this.release();
  }

  /** Draw the best that there is for the sliders as they stand, and ask for better if need be. */
  step() {
    if (!this.view.node.isConnected) return;
    const values = this.page.live?.sliders ?? {};
    const inputs = [...this.inputs].filter(([name, input]) => input.isConnected && name in values);
    const sliders = Object.fromEntries(inputs.map(([name, input]) => [name, textOf(input)]));
    if (inputs.every(([name, input]) => shows(input, values[name]))) {
      this.latest = null;
      return this.draw({ frame: this.page }, !this.held);
    }
    const key = JSON.stringify(sliders);
    const current = this.latest?.key === key;
    if (!current || this.latest.outdated) this.ask(key, sliders);
    if (this.latest && (this.held || this.sketching || current)) this.draw(this.latest, !this.held && current);
  }

  async ask(key, sliders) {
    if (asking || this.retrying) return;
    asking = true;
    const { page } = this;
    const answer = await channel.ask({ token: page.live.token, sliders });
    asking = false;
    if (!answer) {
      this.retrying = setTimeout(() => ((this.retrying = null), this.step()), RETRY);
    }
    this.latest = { ...(answer ?? NO_CHANNEL), key, outdated: !answer || page !== this.page };
    follower?.step();
    if (this.releasing) requestAnimationFrame(() => setTimeout(() => this.releasing && this.release()));
  }

  draw({ frame, note = "" }, atRest) {
    this.note.textContent = this.held ? note : "";
    this.view.node.classList.toggle("lab-behind", !frame);
    if (!frame || (frame === this.drawn && !(atRest && this.sketching))) return;
    const sketching = !atRest && (this.sketching || frame !== this.page);
    const legend = this.view.node.querySelector(".lab-legend");
    if (sketching !== this.sketching) legend.style.height = sketching ? `${legend.getBoundingClientRect().height}px` : "";
    Object.assign(this, { sketching, drawn: frame });
    this.view.node.classList.toggle("lab-dragged", this.sketching);
    document.body.classList.toggle("lab-ahead", frame !== this.page);
    if (this.sketching) this.view.sketch(frame);
    else this.view.show({ ...this.page, ...frame });
    for (const [name, html] of Object.entries(frame.parts ?? {})) {
      const part = document.querySelector(`[data-part="${name}"]`);
      if (part && part.source !== html) part.innerHTML = part.source = html;
    }
  }

  remove() {
    if (follower === this) follower = null;
    this.watcher.disconnect();
    clearTimeout(this.retrying);
    document.body.classList.remove("lab-ahead");
  }
}

/** Streamlit reports a slider's value when its thumb is let go. */
function report(input) {
  const focused = document.activeElement;
  for (const type of ["pointerdown", "pointerup"]) input.dispatchEvent(new PointerEvent(type, { bubbles: true }));
  focused?.focus({ preventScroll: true });
}

function listen(type, handle) {
  addEventListener(type, (event) => event.isTrusted && follower && handle(event), { capture: true });
}

listen("pointerdown", ({ target }) => follower.grab(target, "pointer") || follower.release());
for (const type of ["pointerup", "pointercancel"]) listen(type, () => follower.held?.by === "pointer" && follower.release());
// Streamlit would rerun the page at each repeat of a held key. Kept from it, the key moves the plain input beneath.
listen("keydown", (event) => {
  const moves = KEYS.test(event.key) && event.target.type === "range" && !(event.altKey || event.metaKey);
  if (moves && follower.grab(event.target, "key")) event.stopPropagation();
  else if (follower.held?.by === "key") follower.release();
});
listen("keyup", () => follower.releaseKey());
listen("blur", () => follower.releaseKey());
