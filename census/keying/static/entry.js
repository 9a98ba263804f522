// The box that the keyer types in, with its suggestions and completions.

import { element, request } from "./api.js";

const box = element("typed");
let cell = null;
let choices = [];
let chosen = -1;

function list(texts, first) {
  choices = texts;
  chosen = texts.length ? first : -1;
  element("choices").replaceChildren(...texts.map((text, index) => {
    const item = document.createElement("li");
    item.textContent = text;
    item.role = "option";
    item.ariaSelected = index === chosen;
    item.onmousedown = (event) => {
      event.preventDefault();
      list(choices, index);
    };
    return item;
  }));
}

box.oninput = async () => {
  const [typed, asked] = [box.value, cell];
  list(typed ? [] : cell.suggestions, 0);
  if (!typed) return;
  const { completions } = await request(`/api/complete?${new URLSearchParams({ kind: cell.kind, typed })}`);
  if (box.value === typed && cell === asked) list(completions, -1);
};

export function show(shown) {
  cell = shown;
  box.hidden = !cell?.kind;
  box.value = "";
  box.dataset.cell = cell?.id ?? "";
  box.placeholder = cell?.suggestions.length ? "" : "Type what is written";
  element("field").textContent = cell?.field.replaceAll("_", " ") ?? "";
  element("where").textContent = cell ? cell.title + (cell.line ? `, line ${cell.line}` : "") : "";
  element("reason").textContent = cell?.reason ?? "";
  // An arbiter must pick a side, so neither is offered for Enter.
  list(cell?.suggestions ?? [], cell?.disputed ? -1 : 0);
  box.focus();
}

export const isEmpty = () => !box.value;
export const choice = (index) => choices[index];
export const value = () => choices[chosen] ?? box.value.trim();

export function move(step) {
  list(choices, Math.max(box.value ? -1 : 0, Math.min(chosen + step, choices.length - 1)));
}

export function takeForEditing() {
  const text = choices[Math.max(chosen, 0)];
  if (!text) return;
  box.value = text;
  box.oninput();
}

export function lock(locked) {
  box.readOnly = locked;
}
