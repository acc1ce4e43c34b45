// One question: its controls, its charts and its answer. The component behind ui/lessons/homework.py.
import { Charts, viewOf } from "./charts.js";
import { fill, Store } from "./homework_store.js";
import { element } from "./page.js";

const PAUSE = 200; // milliseconds without input, before the server is asked
const FIRST_RETRY = 3000;
const LONGEST_RETRY = 20_000;

/** A control, as its node and a function that shows a value. */
function control({ label, options, allowed }, onChange) {
  const aside = element(options ? "b" : "small", { textContent: allowed ?? "" });
  const input = options
    ? element("input", { type: "range", min: 0, max: options.length - 1, step: 1 })
    : element("input", { type: "text", maxLength: 40, autocomplete: "off", spellcheck: false });
  input.oninput = () => onChange(options ? options[input.valueAsNumber][0] : input.value);
  if (options) aside.style.minWidth = `${Math.max(...options.map(([, tick]) => tick.length))}ch`;
  const show = (value) => {
    if (!options) return fill(input, value);
    const place = options.findIndex(([option]) => option === value);
    fill(input, String(place));
    aside.textContent = input.ariaValueText = options[place][1];
  };
  return { node: element("div", {}, element("label", {}, label, input), aside), show };
}

/** The same for the answer. A challenge's answer is its controls. */
function answerField({ kind, choices, digest }, longest, onChange) {
  if (kind === "challenge") return { node: "", show: () => {} };
  if (kind === "choice") {
    const inputs = choices.map((value) => element("input", { type: "radio", name: digest, value, onchange: () => onChange(value) }));
    const labels = inputs.map((input) => element("label", {}, input, input.value));
    const node = element("div", { className: "lab-choices", role: "radiogroup", ariaLabel: "Your answer" }, ...labels);
    return { node, show: (value) => inputs.forEach((input) => (input.checked = input.value === value)) };
  }
  const input =
    kind === "written"
      ? element("textarea", { rows: 6, maxLength: longest })
      : element("input", { type: "text", maxLength: 40, autocomplete: "off", spellcheck: false });
  input.oninput = () => onChange(input.value);
  return { node: element("label", { className: `lab-${kind}` }, "Your answer", input), show: (value) => fill(input, value) };
}

class Sheet {
  closing = new AbortController();
  charts = new Charts();
  notice = element("p", { className: "lab-notice", role: "status" });
  facts = element("p", { className: "lab-given" });
  outcome = element("p", { role: "status" });
  verdict = element("p", { className: "lab-verdict", role: "status" });
  checker = element("button", { type: "button", textContent: "Check", onclick: () => this.check() });
  node = element("div", { className: "lab-homework lab-question" });

  constructor() {
    Store.watch(() => this.draw(PAUSE), this.closing.signal);
    this.node.onkeydown = ({ key, target }) => {
      if (key === "Enter" && target.closest(".lab-number")) this.check();
    };
  }

  update(data, send) {
    const { homework, part, asked, reply } = data;
    this.store = new Store(homework);
    this.place = homework.questions.findIndex((question) => question.part === part);
    const question = homework.questions[this.place];
    if (JSON.stringify(question) !== JSON.stringify(this.question)) this.build(question, homework.longestAnswer);
    Object.assign(this, { question, asked, reply, send });
    if (this.current && reply.figures) {
      this.charts.stamp = reply.stamp;
      this.charts.show(reply.figures, 320);
      this.facts.textContent = reply.facts;
      const { settings, result } = this.entry;
      const news = question.kind === "challenge" && settings && JSON.stringify(result) !== JSON.stringify(reply.result);
      if (news) this.store.answer(this.place, { result: reply.result });
    }
    this.draw(0);
  }

  build(question, longest) {
    const change = (changes) => this.store.answer(this.place, { ...changes, reworded: undefined });
    this.controls = question.controls.map((one) =>
      control(one, (value) => change({ settings: { ...this.entry.settings, [one.name]: value }, result: undefined })),
    );
    this.field = answerField(question, longest, (answer) => change({ answer }));
    this.checker.hidden = !question.feedback || question.kind === "challenge";
    this.form = element("fieldset", {},
      element("div", { className: "lab-controls" }, ...this.controls.map(({ node }) => node)),
      element("div", { className: "lab-answer" }, this.field.node, this.checker, this.verdict),
    );
    this.drawn = element("div", {}, this.charts.node, this.outcome);
    this.node.replaceChildren(this.notice, this.facts, this.form, this.drawn);
  }

  get entry() {
    return this.store.read().answers[this.place];
  }

  /** What the server must know to draw and to check. Written answers never go, and choices only to be checked. */
  get request() {
    const { student, answers } = this.store.read();
    const { settings, answer } = answers[this.place];
    const check = this.checked !== undefined && this.checked === answer;
    const told = check || this.question.kind === "number" ? answer : undefined;
    return JSON.stringify({ question: this.question.digest, student: student.trim(), settings, answer: told, check });
  }

  get current() {
    return this.asked === this.request;
  }

  check() {
    if (!this.question.feedback || !this.entry.answer?.trim()) return;
    this.checked = this.entry.answer;
    this.draw(0);
  }

  draw(pause) {
    const named = Boolean(this.store.read().student.trim());
    const { entry, question } = this;
    const reply = this.current ? this.reply : {};
    question.controls.forEach(({ name, start }, at) => this.controls[at].show(entry.settings?.[name] ?? start));
    this.field.show(entry.answer ?? "");
    this.form.disabled = this.facts.hidden = !named;
    this.drawn.hidden = !named || !question.drawn;
    this.charts.node.classList.toggle("lab-stale", !reply.figures && this.drawnFor !== this.dataKey);
    if (reply.figures) this.drawnFor = this.dataKey;
    this.notice.textContent = !named
      ? "Type your name or student number above to begin. It decides your data, so type it as your teacher knows it."
      : entry.reworded
        ? "This question has changed since you answered it. Please check your answer."
        : "";
    this.outcome.textContent = reply.evidence ? "" : (reply.outcome ?? "");
    this.say(reply);
    this.ask(pause);
  }

  /** What the charts depend on. */
  get dataKey() {
    return JSON.stringify([this.store.read().student.trim(), this.entry.settings]);
  }

  say({ fault, misread, right, evidence, reading }) {
    const words = this.question.kind === "challenge" ? ["✗ Not met yet.", "✓ Met."] : ["✗ Not right.", "✓ Right."];
    const mark = right === undefined ? "" : element("b", { className: right ? "lab-right" : "lab-wrong" }, words[+right]);
    const trouble = fault ?? misread;
    this.verdict.replaceChildren(...(trouble ? [element("span", { className: "lab-wrong" }, trouble)] : [mark, ` ${evidence ?? reading ?? ""}`]));
  }

  /** Until the server quotes the request, it is sent again: a dropped connection loses it, as does a restart. */
  ask(pause) {
    const request = this.current ? null : this.request;
    if (request === this.waitingFor) return;
    clearTimeout(this.timer);
    this.waitingFor = request;
    const attempt = (wait) => {
      this.send("request", request);
      this.timer = setTimeout(attempt, wait, Math.min(2 * wait, LONGEST_RETRY));
    };
    if (request) this.timer = setTimeout(attempt, pause, FIRST_RETRY);
  }

  remove() {
    clearTimeout(this.timer);
    this.closing.abort();
    this.charts.remove();
    this.node.remove();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const [sheet, close] = viewOf(parentElement, () => new Sheet());
  sheet.update(data, setTriggerValue);
  return close;
}
