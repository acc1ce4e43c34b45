// A student's work on one homework. It lives in this browser's storage alone, in the form of a submission.

const PREFIX = "sgdlab-homework:";
const CHANGED = "sgdlab-homework";
/** The work that storage refused, so that it can still be downloaded. */
const unsaved = new Map();

const isText = (value) => typeof value === "string";

export class Store {
  constructor(homework) {
    this.homework = homework;
    this.key = PREFIX + homework.name;
  }

  /** Calls back whenever the work changes, in this tab or another, until the signal aborts. */
  static watch(callback, signal) {
    for (const name of [CHANGED, "storage"]) addEventListener(name, callback, { signal });
  }

  static clearAll() {
    unsaved.clear();
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
    dispatchEvent(new Event(CHANGED));
  }

  get saved() {
    return !unsaved.has(this.key);
  }

  /** Read anew each time, so that two tabs never undo each other's answers. */
  read() {
    try {
      return this.fitted(JSON.parse(unsaved.get(this.key) ?? localStorage.getItem(this.key)));
    } catch {
      return this.fitted(null);
    }
  }

  write(work) {
    const text = JSON.stringify(work);
    try {
      localStorage.setItem(this.key, text);
      unsaved.delete(this.key);
    } catch {
      unsaved.set(this.key, text);
    }
    dispatchEvent(new Event(CHANGED));
  }

  /** Results belong to the data of one name. */
  rename(student) {
    const work = this.read();
    for (const entry of work.answers) delete entry.result;
    this.write({ ...work, student });
  }

  answer(place, changes) {
    const work = this.read();
    Object.assign(work.answers[place], changes);
    this.write(work);
  }

  /** Any stored work, fitted to today's questions. An answer to a question that was reworded stays, marked as such. */
  fitted(work) {
    const { format, version, title, questions } = this.homework;
    const entries = Array.isArray(work?.answers) ? work.answers.filter(Boolean) : [];
    const outdated = entries.filter((entry) => !questions.some(({ digest }) => digest === entry.question));
    const answers = questions.map(({ digest, kind, part, choices, controls }) => {
      const same = entries.find((entry) => entry.question === digest);
      const alike = () => outdated.filter((entry) => entry.kind === kind);
      const old = same ?? alike().find((entry) => entry.part === part) ?? {};
      const entry = { part, kind, question: digest };
      const offered = ({ name, options }) =>
        isText(old.settings?.[name]) && (!options || options.some(([value]) => value === old.settings[name]));
      const moved = controls.filter(offered).map(({ name }) => [name, old.settings[name]]);
      if (moved.length) entry.settings = Object.fromEntries(moved);
      if (isText(old.answer) && (kind !== "choice" || choices.includes(old.answer))) entry.answer = old.answer;
      if (same && Array.isArray(old.result)) entry.result = old.result;
      if (old.reworded || (!same && isAnswered(entry))) entry.reworded = true;
      return entry;
    });
    return { format, version, homework: title, student: isText(work?.student) ? work.student : "", answers };
  }

  /** The work in a submission file. Throws a sentence if it is none, or is for another homework. */
  async open(file) {
    const { format, version, title, questions, mostBytes } = this.homework;
    const work = file.size <= mostBytes && (await file.text().then(JSON.parse).catch(() => null));
    if (work?.format !== format || !Array.isArray(work.answers)) throw new Error("That is not a whole submission file.");
    if (work.version !== version) throw new Error("That file was made by another version of SGD Lab.");
    const shares = questions.some(({ digest }) => work.answers.some((entry) => entry?.question === digest));
    if (!shares && work.homework !== title) throw new Error(`That file is for another homework, “${work.homework}”.`);
    return this.fitted(work);
  }
}

export const isAnswered = (entry) => Boolean(entry.kind === "challenge" ? entry.settings : entry.answer?.trim());

/** Shows a stored value in a field, without moving the caret of someone who is typing it. */
export function fill(field, value) {
  if (field.value !== value) field.value = value;
}
