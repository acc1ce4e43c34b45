// Follows a slider while it is held, by asking ui/live.py for a frame of each value. Then it reports the release:
// there too if the last frame is all that changes, and else to Streamlit, which reruns the page.
import { element } from "./page.js";

const RETRY = 1000; // milliseconds
const STALLED = 5000;
const LINK_GRACE = 2000; // the longest that a link waits for a release to be confirmed
const KEY_GRACE = 60; // for which a key's release waits for its frame, because Streamlit's rerun would hold that up
const KEYS = /^(Arrow|Page|Home$|End$)/;
const NO_CHANNEL = { note: "Let go to see it." };

/** One request at a time. It connects whenever it is needed. */
class Channel {
  connect() {
    if (this.socket?.readyState <= WebSocket.OPEN) return;
    this.socket = new WebSocket(new URL("../../live", import.meta.url).href.replace("http", "ws"));
    this.socket.addEventListener("close", () => follower?.restoreLink());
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
let follower = null; // the last one made; it outlives its view, because an error may take the charts' place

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
  /** Whether a release has yet to be reported, and the link of one that only the fast channel has heard of. */
  unreported = false;
  unheard = null;
  releases = 0;

  constructor(view) {
    this.view = view;
    view.node.append(this.note);
  }

  /** `page` is the frame that Streamlit sent, with the values of its sliders. */
  update(page, trigger) {
    const [before, now] = [this.page?.live, page.live];
    if (now) {
      follower = Object.assign(this, { trigger, path: location.pathname });
      channel.connect();
    }
    if (now?.token !== before?.token) this.restoreLink();
    // A change of theme brings the same run again, from before any release since.
    const again = now && now.token === before?.token && now.run === before.run;
    this.page = again ? { ...this.page } : page;
    if (!again) this.unheard = null;
    if (this.latest) this.latest.outdated = true; // another control may have changed too
    this.step();
  }

  /** Streamlit would open a new session on the last link that it knows of. It reads the address only after Back. */
  restoreLink() {
    if (!this.unheard || this.path !== location.pathname) return;
    history.replaceState({}, "", this.unheard);
    this.unheard = null;
    dispatchEvent(new PopStateEvent("popstate"));
  }

  /** Whether `target` belongs to a slider of this page. */
  grab(target, by) {
    const input = target.closest?.('[data-testid="stSlider"]')?.querySelector("input:enabled");
    if (!input || this.path !== location.pathname) return false;
    clearTimeout(this.releasing);
    this.releasing = null;
    if (this.held?.input !== input || this.held.by !== by) this.release();
    this.held ??= { input, by, from: textOf(input) };
    this.inputs.set(input.closest('[class*="st-key-"]').className.match(/st-key-(\S+)/)[1], input);
    this.watcher.observe(input, { attributeFilter: ["aria-valuetext"] });
    return true;
  }

  release() {
    if (!this.held) return;
    const { input, by, from } = this.held;
    clearTimeout(this.releasing);
    this.held = this.releasing = null;
    if (by === "key") letGo(input);
    // Streamlit takes the slider's value once this event is over.
    setTimeout(() => this.step());
    if (textOf(input) !== from) Object.assign(this, { unreported: true, releases: this.releases + 1 });
  }

  /** Have Streamlit rerun the page, if a release is still to be reported. */
  rerun() {
    if (!this.unreported) return;
    this.unreported = false;
    this.page.around = null; // the page is about to be replaced
    this.trigger("release", true);
  }

  releaseKey() {
    if (this.held?.by !== "key") return;
    if (asking) this.releasing ??= setTimeout(() => this.release(), KEY_GRACE);
    else this.release();
  }

  /** Whether a slider shows a value that the server has not confirmed. */
  get ahead() {
    const values = this.page.live?.sliders ?? {};
    return [...this.inputs].some(([name, input]) => input.isConnected && name in values && !shows(input, values[name]));
  }

  followLink() {
    const { link } = this;
    this.link = null;
    if (link) setTimeout(() => link.click());
  }

  /** Draw the best that there is for the sliders as they stand, ask for better if need be, and report a release. */
  step() {
    const { page } = this;
    if (!this.view.node.isConnected) return this.held || this.rerun();
    const values = page.live?.sliders ?? {};
    const inputs = [...this.inputs].filter(([name, input]) => input.isConnected && name in values);
    const sliders = Object.fromEntries(inputs.map(([name, input]) => [name, textOf(input)]));
    const key = JSON.stringify(sliders);
    const current = this.latest?.key === key;
    if (!this.ahead) {
      this.latest = null;
      this.followLink();
      if (!this.held && !asking) this.rerun();
      return this.draw({ frame: page }, !this.held);
    }
    if (!current || this.latest.outdated) this.ask(key, sliders);
    if (!this.held && this.unreported) {
      const enough = page.live.quiet && page.around && (!current || this.latest.frame?.around === page.around);
      if (!enough || this.retrying || channel.socket.readyState !== WebSocket.OPEN) this.rerun();
      else if (!asking) this.report(sliders);
    }
    if (this.latest && (this.held || this.sketching || current)) this.draw(this.latest, !this.held && current);
  }

  async send(request) {
    asking = true;
    const answer = await channel.ask({ token: this.page.live.token, ...request });
    asking = false;
    if (!answer) this.retrying = setTimeout(() => ((this.retrying = null), this.step()), RETRY);
    return answer;
  }

  async ask(key, sliders) {
    if (asking || this.retrying) return;
    const { page } = this;
    const answer = await this.send({ sliders });
    this.latest = { ...(answer ?? NO_CHANNEL), key, outdated: !answer || page !== this.page };
    follower.step();
    if (this.releasing) requestAnimationFrame(() => setTimeout(() => this.releasing && this.release()));
  }

  async report(sliders) {
    const { page, latest, releases } = this;
    const answer = await this.send({ sliders, release: page.live.run });
    if (answer?.link && page === this.page && this.path === location.pathname) {
      this.page = { ...page, ...latest.frame, around: page.around, live: { ...page.live, sliders: answer.sliders } };
      this.unheard = `?${answer.link}`;
      this.unreported &&= releases !== this.releases;
      if (this.unheard !== location.search) history.pushState({}, "", this.unheard);
    } else this.rerun();
    follower.step();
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
    this.watcher.disconnect();
    clearTimeout(this.retrying);
    document.body.classList.remove("lab-ahead");
  }
}

/** Streamlit takes a slider's value when its thumb is let go. */
function letGo(input) {
  const focused = document.activeElement;
  for (const type of ["pointerdown", "pointerup"]) input.dispatchEvent(new PointerEvent(type, { bubbles: true }));
  focused?.focus({ preventScroll: true });
}

function listen(type, handle) {
  addEventListener(type, (event) => event.isTrusted && follower && handle(event), { capture: true });
}

/** Whatever the user does next, such as opening another page, must find the release reported. */
function moveOn() {
  follower.release();
  follower.rerun();
}

listen("pointerdown", ({ target }) => follower.grab(target, "pointer") || moveOn());
// A change of page that reaches Streamlit together with a release would replace it.
listen("click", (event) => {
  const link = event.target.closest?.("a[href]:not([download], [target=_blank])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || !follower.ahead) return;
  event.preventDefault();
  event.stopPropagation();
  const waiting = Object.assign(follower, { link });
  setTimeout(() => waiting.followLink(), LINK_GRACE);
});
for (const type of ["pointerup", "pointercancel"]) listen(type, () => follower.held?.by === "pointer" && follower.release());
// Streamlit would rerun the page at each repeat of a held key. Kept from it, the key moves the plain input beneath.
listen("keydown", (event) => {
  const moves = KEYS.test(event.key) && event.target.type === "range";
  if (moves && follower.grab(event.target, "key")) event.stopPropagation();
  else if (follower.held?.by !== "pointer") moveOn();
});
listen("keyup", () => follower.releaseKey());
listen("blur", () => follower.releaseKey());
