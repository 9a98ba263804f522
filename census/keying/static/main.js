// The keyer's three views (a queued cell, a whole sheet, a refused page) and their keys.

import { element, request, say } from "./api.js";
import * as entry from "./entry.js";
import * as sheet from "./sheet.js";

const IDLE_POLL_MS = 3000;
const RECOUNT_MS = 30000;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const session = (sessionStorage.session ??= crypto.getRandomValues(new Uint32Array(3)).join("-"));
const pictures = new Map();
const history = [];
let tasks = [];
let skipped = [];
let openSheet = null;
let shown = null;
let busy = false;

const view = () => (openSheet ? "sheet" : !tasks.length ? "done" : tasks[0].kind ? "cell" : "corners");
const current = () => (openSheet ? sheet.chosenCell() : tasks[0]);

async function post(path, body = {}, held = tasks.map((task) => task.id)) {
  const about = { session, keyer: sessionStorage.keyer, work: element("work").value, held, skipped };
  const answer = await request(path, { ...about, ...body });
  tasks = answer.tasks;
  return answer;
}

// One action at a time, and the next cell shows only once the server has stored this one.
async function act(action) {
  if (busy) return;
  entry.lock((busy = true));
  try {
    say("");
    await action();
  } catch (error) {
    say(error.message);
  } finally {
    entry.lock((busy = false));
    render();
  }
}

function pictureOf(task) {
  if (!pictures.has(task.id)) {
    const image = new Image();
    image.alt = "The cell, outlined among its neighbours";
    image.src = `/pictures/cell/${task.id}`;
    image.onerror = () => {
      pictures.delete(task.id);
      if (image.isConnected) reloadPicture(task, image);
    };
    pictures.set(task.id, image);
  }
  return pictures.get(task.id);
}

async function reloadPicture(task, broken) {
  await request("/api/overview"); // waits for a server that is restarting
  const response = await fetch(broken.src);
  if (response.ok) broken.replaceWith(pictureOf(task));
  else say(`No picture: ${(await response.json()).error}`);
}

function render() {
  const cell = current();
  const now = `${view()} ${cell?.id} ${cell?.seen}`;
  for (const id of pictures.keys()) if (!tasks.some((task) => task.id === id)) pictures.delete(id);
  for (const task of tasks) if (task.kind) pictureOf(task);
  element("progress").textContent = `${sessionStorage.keyer}: ${history.length} keyed`;
  if (now === shown) return;
  shown = now;
  element("cell-view").hidden = view() !== "cell";
  element("sheet-view").hidden = view() !== "sheet" && view() !== "corners";
  element("form-choice").hidden = view() !== "corners";
  element("done").hidden = view() !== "done";
  entry.show(cell);
  showKeys();
  if (view() === "cell") element("cell-view").replaceChildren(pictureOf(cell));
  if (view() === "corners") showCorners(cell);
  if (view() === "done") showDone();
}

function showKeys() {
  element("keys").replaceChildren(...Object.entries(KEYS[view()]).flatMap(([keys, [help]]) => {
    const [term, text] = [document.createElement("dt"), document.createElement("dd")];
    [term.textContent, text.textContent] = [keys, help];
    return help ? [term, text] : [];
  }));
}

async function showCorners(task) {
  element("reason").textContent += ". Mark the corners of the rows, clockwise from the top left.";
  sheet.showCorners(task.page, setCorner);
  const { forms } = await request(`/api/forms/${task.page}`);
  element("form").replaceChildren(...forms.map((name) => new Option(name)));
}

async function showDone() {
  const left = (await refreshWork()).get(element("work").value);
  element("done").textContent = left
    ? `The ${left} that are left are with other keyers, or you skipped them.`
    : "Nothing of this work is left. Stop the server, and the tables are written with what was keyed.";
}

async function refreshWork() {
  const { work } = await request("/api/overview");
  const chosen = element("work").value || sessionStorage.work || work[0][0];
  const counts = new Map(work);
  if (!counts.has(chosen)) counts.set(chosen, 0);
  element("work").replaceChildren(...[...counts].map(([name, count]) => (
    new Option(`${name.replaceAll("_", " ")} (${count.toLocaleString()})`, name, false, name === chosen)
  )));
  return counts;
}

async function store(typed, cell) {
  const answer = await post("/api/key", { id: cell.id, typed, seen: cell.seen });
  if (answer.entry) history.push({ id: cell.id, entry: answer.entry });
  say(answer.notice ?? "");
  shown = null;
  if (openSheet) await loadSheet(openSheet, cell.id);
}

function submit(typed) {
  if (typed) act(() => store(typed, current()));
}

function notAPerson() {
  const { page, row } = current();
  if (!row) return;
  act(async () => {
    const { cells } = await request(`/api/sheet?page=${page}`);
    await store("[not a person]", cells.find((cell) => cell.row === row && cell.field === "name"));
  });
}

function undo() {
  act(async () => {
    const last = history.pop();
    if (!last) return say("Nothing to undo.");
    await post("/api/undo", last, [last.id, ...tasks.map((task) => task.id)]);
    if (openSheet) await loadSheet(openSheet, last.id);
  });
}

function skip() {
  act(async () => {
    skipped.push(tasks.shift().id);
    await post("/api/next");
  });
}

async function loadSheet(page, cellId, step = 0) {
  const loaded = await request(`/api/sheet?${new URLSearchParams(page ? { page, step } : { step: 1 })}`);
  if (!loaded.cells.length) return;
  openSheet = loaded.key;
  sheet.showCells(loaded, cellId, render);
}

function closeSheet() {
  openSheet = null;
  render();
}

function setCorner() {
  const corners = sheet.setCorner();
  if (!corners) return;
  act(async () => {
    const { page } = current();
    say("Reading the sheet…");
    await post("/api/corners", { page, corners, form: element("form").value });
    say("The sheet was read. Its doubtful cells are now in the queue.");
  });
}

function cycle(select) {
  select.selectedIndex = (select.selectedIndex + 1) % select.length;
  select.dispatchEvent(new Event("change"));
}

// Each key has its help and its action. An action that returns false leaves the key to the box.
const COMMON = {
  "Alt+Z": ["undo", undo],
  "Alt+W": ["other work", () => cycle(element("work"))],
};
const TYPING = {
  Enter: ["take the marked or typed value", () => submit(entry.value())],
  "Alt+1…6": ["take that choice"],
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`Alt+${n}`, ["", () => submit(entry.choice(n - 1))]])),
  Tab: ["complete, or edit the choice", entry.takeForEditing],
  "Alt+B": ["blank", () => submit("[blank]")],
  "Alt+X": ["unreadable", () => submit("?")],
  "Alt+U": ["take it, but unsure", () => submit(entry.value() && `${entry.value()}?`)],
  "Alt+N": ["not a person", notAPerson],
};
const ZOOM = {
  "Alt+I": ["zoom in", () => sheet.zoomBy(1.4)],
  "Alt+O": ["zoom out", () => sheet.zoomBy(1 / 1.4)],
};
const arrows = (prefix, action) => Object.fromEntries(
  Object.entries(ARROWS).map(([key, way]) => [prefix + key, ["", () => action(...way)]]),
);
const openCurrentSheet = () => act(() => loadSheet(current()?.page, current()?.id));
const KEYS = {
  cell: {
    ...TYPING,
    "↑ ↓": ["mark another choice"],
    ArrowUp: ["", () => entry.move(-1)],
    ArrowDown: ["", () => entry.move(1)],
    "Alt+K": ["skip", skip],
    "Alt+S": ["the whole sheet", openCurrentSheet],
    ...COMMON,
  },
  sheet: {
    Arrows: ["move to any cell"],
    ...arrows("", (across, down) => {
      if (!entry.isEmpty()) return down ? entry.move(down) : false;
      sheet.moveAmongCells(across, down);
      render();
    }),
    ...TYPING,
    ...ZOOM,
    PageDown: ["next sheet", () => act(() => loadSheet(openSheet, null, 1))],
    PageUp: ["sheet before", () => act(() => loadSheet(openSheet, null, -1))],
    Escape: ["back to the queue", closeSheet],
    "Alt+S": ["", closeSheet],
    ...COMMON,
  },
  corners: {
    Arrows: ["move the corner (or click); with Shift, finely"],
    ...arrows("", (across, down) => sheet.moveCorner(across / 100, down / 100)),
    ...arrows("Shift+", (across, down) => sheet.moveCorner(across / 1000, down / 1000)),
    Enter: ["set the corner", setCorner],
    "Alt+Y": ["another form", () => cycle(element("form"))],
    "Alt+N": ["not a schedule", () => submit("[not a schedule]")],
    "Alt+B": ["an unused sheet", () => submit("[blank]")],
    "Alt+K": ["skip", skip],
    ...ZOOM,
    ...COMMON,
  },
  done: { "Alt+S": ["look through the sheets", openCurrentSheet], ...COMMON },
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.isComposing || event.target.tagName === "SELECT") return;
  // By position, since Alt with a letter types a sign on some keyboards.
  const name = event.altKey
    ? `Alt+${event.code.replace(/^(Key|Digit)/, "")}`
    : (event.shiftKey ? "Shift+" : "") + event.key;
  const action = KEYS[view()][name]?.[1];
  if (!action) return;
  // A key held down must not accept a run of cells unseen.
  const ignored = busy || (event.repeat && !event.key.startsWith("Arrow"));
  if (ignored || action() !== false) event.preventDefault();
}

async function start() {
  element("sign-in").hidden = true;
  element("desk").hidden = false;
  await refreshWork();
  document.onkeydown = onKey;
  element("work").onchange = () => act(async () => {
    sessionStorage.work = element("work").value;
    [skipped, shown] = [[], null];
    await post("/api/next", {}, []);
  });
  await act(() => post("/api/next"));
  setInterval(() => view() === "done" && act(() => post("/api/next")), IDLE_POLL_MS);
  setInterval(refreshWork, RECOUNT_MS);
}

element("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.keyer = localStorage.keyer = element("keyer").value.trim();
  if (sessionStorage.keyer) start();
};
if (sessionStorage.keyer) {
  start();
} else {
  element("sign-in").hidden = false;
  element("keyer").value = localStorage.keyer ?? "";
  element("keyer").select();
  element("keyer").focus();
}
