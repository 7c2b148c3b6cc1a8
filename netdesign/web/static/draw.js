// The editor around the map. The map is the page that results are exported as, which tells us what is picked.

import { morph, morphChildren, parsed } from "./morph.js";
import { hooks } from "./page.js";
import { ask, fieldsOf, inTurn, post } from "./requests.js";

const [frame, sketch, hint] = ["iframe", "#sketch", "#hint"].map((selector) => document.querySelector(selector));
const MARKS = {
  forbidden: { color: "#b3261e", weight: 3, dashArray: "1 6" },
  committed: { color: "#0a7d4f", weight: 12, opacity: 0.3 },
};
const HINTS = {
  select: ["Click a station, a link or a line. Drag a selected station to move it."],
  station: ["Click where the station is to be."],
  link: ["Click the first station of the link.", "Click its other station."],
  line: ["Click the first station of the line.", "Click the next station. The line follows the links."],
  extend: ["Click a station to extend the line to. Esc ends it."],
  onward: ["Click the next station. Esc, or its last station again, ends the line."],
};
const state = { tool: "select", first: null, selected: { kind: "", key: "" }, marks: {} };
let shown, overlay; // once the map is there

function subjectOf({ kind, key }) {
  const { stations, links, designs } = shown.model;
  const among = { station: stations, line: designs[0].lines }[kind];
  return (kind === "link" ? links[key] : among?.find((each) => each.id === key)) ?? null;
}

function placeOf({ lat, lng }) {
  const { geographic, frame: own } = shown.model;
  if (geographic) return { east: frame.contentWindow.L.latLng(lat, lng).wrap().lng, north: lat };
  return { east: own.west + lng / own.scale, north: own.south + lat / own.scale };
}

function drawOverlay() {
  const { L } = frame.contentWindow;
  overlay.clearLayers();
  for (const [className, style] of Object.entries(MARKS)) {
    const paths = (state.marks[className] ?? []).map((link) => shown.model.links[link].path);
    if (paths.length) L.polyline(paths, { ...style, className, interactive: false }).addTo(overlay);
  }
  const selected = state.first ? { kind: "station", key: state.first } : state.tool === "select" && state.selected;
  if (selected?.kind !== "station") return;
  const draggable = !state.first && Boolean(frame.dataset.hasPlaces);
  const icon = L.divIcon({ className: "handle", iconSize: [26, 26] });
  const handle = L.marker(subjectOf(selected).at, { icon, draggable, interactive: draggable }).addTo(overlay);
  handle.on("dragend", async () => {
    await gesture("move-station", { key: selected.key, ...placeOf(handle.getLatLng()) });
    drawOverlay(); // back to where it was, if that was refused
  });
}

// A selected line would hide the names of the stations that it might be drawn on to.
const stressed = () => (state.tool === "select" ? subjectOf(state.selected) : null);

function useTool(tool, first = null) {
  const isOther = tool !== state.tool;
  Object.assign(state, { tool, first });
  if (isOther) shown.change({ selected: stressed() });
  const pressed = tool === "onward" ? "line" : tool;
  document.querySelectorAll("#tools [data-tool]").forEach((each) => (each.ariaPressed = each.dataset.tool === pressed));
  hint.textContent = HINTS[tool][first ? 1 : 0];
  frame.contentDocument.documentElement.classList.toggle("pointing", tool !== "select");
  drawOverlay();
}

function show({ data, marks, selected, parts }) {
  Object.assign(state, { marks, selected });
  const fresh = parsed(parts);
  morph(document.getElementById("undoing"), fresh.getElementById("undoing"));
  morphChildren(sketch, fresh.getElementById("sketch"));
  sketch.ariaBusy = "false";
  if (data) shown.replace(data, stressed);
  else shown.change({ selected: stressed() });
  const hasLostLine = ["extend", "onward"].includes(state.tool) && selected.kind !== "line";
  useTool(hasLostLine ? "select" : state.tool, state.first);
}

async function view(subject, hasMap) {
  const asked = new URLSearchParams({ ...subject, ...(hasMap && { map: 1 }) });
  show(await (await ask(`${sketch.dataset.view}?${asked}`)).json());
}

async function perform(name, fields) {
  show(await post(sketch.dataset.gestures + name, fields));
}

const gesture = (name, fields, field) => inTurn(() => perform(name, fields), field);

// In turn, since what a click means depends on how those before it have ended.
async function picked({ subject, station, latlng }) {
  const { tool, first, selected } = state;
  if (tool === "select") {
    return view(subject ? { kind: subject.kind, key: subject.kind === "link" ? subject.index : subject.id } : {});
  }
  if (tool === "station") {
    if (!latlng) return;
    await perform("add-station", placeOf(latlng));
    return useTool("select");
  }
  if (!station) return;
  if (tool === "extend" || tool === "onward") {
    if (tool === "onward" && station === subjectOf(selected)?.stops.at(-1)) return useTool("select");
    return perform("extend-line", { key: selected.key, end: station.id, from: tool === "onward" ? "last" : "nearer" });
  }
  if (!first || first === station.id) return useTool(tool, first ? null : station.id);
  await perform(tool === "line" ? "new-line" : "add-link", { start: first, end: station.id });
  useTool(tool === "line" ? "onward" : "select");
}

sketch.addEventListener("change", ({ target }) => {
  const fields = fieldsOf(target, "#sketch");
  inTurn(async () => {
    const answer = await post(sketch.dataset.gestures + fields.gesture, fields);
    if (target.type === "text") target.defaultValue = fields.value;
    target.setCustomValidity("");
    show(answer);
  }, target);
});

addEventListener("click", ({ target, detail }) => {
  const own = target.closest("button")?.dataset ?? {};
  if (own.tool) inTurn(async () => useTool(own.tool));
  if (own.kind) inTurn(() => (useTool("select"), view({ kind: own.kind, key: own.key })));
  if (own.gesture && detail < 2) gesture(own.gesture, fieldsOf(target.closest("button"), "#sketch"));
});

document.getElementById("key").addEventListener("change", ({ target }) => {
  frame.contentDocument.documentElement.classList.toggle("with-key", target.checked);
});

function onKey({ key, target, ctrlKey, metaKey, shiftKey }) {
  if (target.matches?.("input, select")) return;
  if (key === "Escape") inTurn(async () => (state.tool === "select" ? view({}) : useTool("select")));
  if (key.toLowerCase() === "z" && (ctrlKey || metaKey)) document.querySelectorAll("#undoing button")[Number(shiftKey)].click();
}

// After an undo the study may have faults, or be of the other kind, which takes another page.
function followUndoing() {
  const { reload } = hooks;
  const hasLines = () => Boolean(shown.model.designs[0].lines);
  const hadLines = hasLines();
  hooks.reload = () => {
    sketch.replaceChildren(); // with any value that was refused
    return view(state.selected, true).then(() => hasLines() !== hadLines && reload(), reload);
  };
}

inTurn(async () => {
  // Not the frame's load event, which would wait for the street tiles.
  const hasFailed = () => frame.contentDocument?.readyState === "complete" && frame.contentDocument.URL !== "about:blank";
  while (!frame.contentWindow.shown && !hasFailed()) await new Promise((later) => setTimeout(later, 15));
  shown = frame.contentWindow.shown;
  if (!shown) {
    frame.hidden = true;
    return view({}); // which is refused, with the reason
  }
  hooks.refresh = show;
  followUndoing();
  overlay = frame.contentWindow.L.layerGroup().addTo(shown.map);
  shown.map.doubleClickZoom.disable();
  shown.map.on("pick", (event) => inTurn(() => picked(event)));
  [window, frame.contentWindow].forEach((each) => each.addEventListener("keydown", onKey));
  shown.change({ unbuilt: true });
  await view({});
});
