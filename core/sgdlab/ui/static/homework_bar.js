// The student's name, and the ways to hand in, go on and clear up. None of it needs the server.
import { viewOf } from "./charts.js";
import { fill, isAnswered, Store } from "./homework_store.js";
import { element } from "./page.js";

const button = (textContent, onclick, className = "") => element("button", { type: "button", textContent, onclick, className });

class Bar {
  closing = new AbortController();
  name = element("input", { type: "text", autocomplete: "off", spellcheck: false });
  file = element("input", { type: "file", hidden: true });
  status = element("p", { role: "status" });
  node = element(
    "div",
    { className: "lab-homework lab-homework-bar" },
    element("label", {}, "Your name or student number", this.name),
    button("Download submission", () => this.download(), "lab-primary"),
    button("Open a submission", () => this.file.click()),
    button("Clear my work", () => this.clear()),
    this.file,
    this.status,
  );

  constructor() {
    this.name.oninput = () => this.store.rename(this.name.value);
    this.file.onchange = () => this.open(this.file.files[0]).finally(() => (this.file.value = ""));
    Store.watch(() => this.draw(), this.closing.signal);
  }

  update(homework) {
    const first = !this.store;
    this.store = new Store(homework);
    this.name.maxLength = homework.longestName;
    if (first) this.draw();
  }

  /** A message stays until the work next changes. */
  draw(message = "", bad = false) {
    const { student, answers } = this.store.read();
    fill(this.name, student);
    const count = `${answers.filter(isAnswered).length} of ${answers.length} answered.`;
    const kept = this.store.saved
      ? "Your work is kept in this browser only. On a shared computer, download it and then clear it."
      : "This browser is not saving your work: download it before you leave.";
    this.status.textContent = `${count} ${message || kept}`;
    this.status.classList.toggle("lab-wrong", bad || !this.store.saved);
  }

  download() {
    const work = this.store.read();
    if (!work.student.trim()) {
      this.name.focus();
      return this.draw("Type your name or student number first.", true);
    }
    const name = `${this.store.homework.name} ${work.student}`.trim().replace(/[^\p{L}\p{N}]+/gu, "-");
    const href = URL.createObjectURL(new Blob([JSON.stringify(work, null, 1)], { type: "application/json" }));
    element("a", { href, download: `${name}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const open = work.answers.filter((entry) => !isAnswered(entry)).map((entry) => entry.part);
    this.draw(`Hand in ${name}.json.${open.length ? ` Still unanswered: ${open.join(", ")}.` : ""}`);
  }

  async open(file) {
    if (!file) return;
    try {
      const work = await this.store.open(file);
      if (this.store.read().answers.some(isAnswered) && !confirm("Replace your answers here with those in the file?")) return;
      this.store.write(work);
      this.draw(`Opened ${file.name}.`);
    } catch (error) {
      this.draw(`${error.message} Your work is unchanged.`, true);
    }
  }

  clear() {
    if (!confirm("Remove your name and your answers to every homework from this browser? Download them first.")) return;
    Store.clearAll();
    this.draw("Nothing of yours is left in this browser.");
  }

  remove() {
    this.closing.abort();
    this.node.remove();
  }
}

export default function ({ parentElement, data }) {
  const [bar, close] = viewOf(parentElement, () => new Bar());
  bar.update(data);
  return close;
}
