// The whole scan: with its cells drawn over it, or with the four corners of a refused table.

import { element } from "./api.js";

const START_CORNERS = [[0.06, 0.2], [0.94, 0.2], [0.94, 0.92], [0.06, 0.92]];
const marks = element("marks");
let cells = [];
let corners = [];
let chosen = 0;
let zoom = 1;

function mark(className, [left, top, right = left, bottom = top]) {
  const div = document.createElement("div");
  div.className = className;
  Object.assign(div.style, { left: `${100 * left}%`, top: `${100 * top}%` });
  if (right > left) {
    Object.assign(div.style, { width: `${100 * (right - left)}%`, height: `${100 * (bottom - top)}%` });
  }
  return div;
}

function choose(index) {
  marks.children[chosen]?.classList.remove("chosen");
  chosen = index;
  marks.children[chosen]?.classList.add("chosen");
  marks.children[chosen]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function load(page, scale) {
  const address = `/pictures/sheet/${page}`;
  if (element("scan").getAttribute("src") !== address) element("scan").src = address;
  element("scan").onload = () => choose(chosen);
  zoomBy(scale / zoom);
}

export function zoomBy(factor) {
  zoom = Math.max(1, Math.min(zoom * factor, 8));
  element("canvas").style.setProperty("--zoom", zoom);
  choose(chosen);
}

export function showCells(sheet, cellId, onPick) {
  cells = sheet.cells;
  marks.onclick = null;
  marks.replaceChildren(...cells.map((cell, index) => {
    const div = mark(`cell ${cell.status}`, cell.box);
    div.appendChild(document.createElement("span")).textContent = cell.value;
    div.onclick = () => {
      choose(index);
      onPick();
    };
    return div;
  }));
  load(sheet.key, zoom > 1 ? zoom : 2.5);
  choose(Math.max(cells.findIndex((cell) => cell.id === cellId), 0));
}

export const chosenCell = () => cells[chosen];

export function moveAmongCells(across, down) {
  const { row, field } = cells[chosen];
  let next = chosen + across;
  if (down) {
    const rows = [...new Set(cells.map((cell) => cell.row))];
    const inRow = cells.filter((cell) => cell.row === rows[rows.indexOf(row) + down]);
    next = cells.indexOf(inRow.find((cell) => cell.field === field) ?? inRow[0]);
  }
  if (cells[next]) choose(next);
}

function drawCorners() {
  marks.replaceChildren(...corners.map((corner) => mark("corner", corner)));
  choose(chosen);
}

export function showCorners(page, onClick) {
  corners = START_CORNERS.map((corner) => [...corner]);
  chosen = 0;
  marks.onclick = (event) => {
    corners[chosen] = [event.offsetX / marks.clientWidth, event.offsetY / marks.clientHeight];
    onClick();
  };
  load(page, 1);
  drawCorners();
}

export function moveCorner(across, down) {
  corners[chosen] = [corners[chosen][0] + across, corners[chosen][1] + down]
    .map((share) => Math.max(0, Math.min(share, 1)));
  drawCorners();
}

// Gives all four once the last is set.
export function setCorner() {
  chosen = (chosen + 1) % corners.length;
  drawCorners();
  return chosen ? null : corners;
}
