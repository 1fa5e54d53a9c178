// What a person can do. Nothing is shown as saved before the server has said so.

import * as editor from "./editor.js";
import { draw, rivals } from "./fields.js";
import { get, post } from "./server.js";
import { bringIntoView, firstPicture } from "./sheet.js";
import { counted, fieldAt, holdsValue, isCell, isOpen, isSame, kindAt, say, spots, state, toConfirm, warn } from "./state.js";

const POLL_MS = 1000;
// This tab's decisions, so that its undo leaves another tab's alone. They outlive a reload, and
// a tab that was opened from this one ignores its copy.
const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
const own = (isReload && JSON.parse(sessionStorage.getItem("decisions"))) || [];
const keepOwn = () => sessionStorage.setItem("decisions", JSON.stringify(own.slice(-500)));
keepOwn();

function show(view) {
  Object.assign(state, { view, progress: view.progress });
  const { field, row, column } = state.spot, rows = fieldAt().rows;
  // A new row is only here until one of its cells is saved.
  if (state.editing && rows && row === rows.length) rows.push({});
  if (isCell() && row >= rows.length) state.spot = rows.length ? { field, row: rows.length - 1, column } : { field };
  draw();
}

function reveal() {
  document.querySelector(".spot.here")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  bringIntoView();
}

const urgency = (field) => ["suspect_label", "disputed", "not_on_page", "low_confidence", "unlabelled"].indexOf(field.reasons[0]);

function mostUrgent(fields) {
  const open = fields.filter(isOpen).sort((a, b) => urgency(a) - urgency(b));
  return { field: Math.max(0, fields.indexOf(open[0])) };
}

export const open = async (name, options) => arrive(await get("document", { case: name }), options);

function arrive(view, { remember = true } = {}) {
  const name = view.case;
  Object.assign(state, { editing: false, spot: mostUrgent(view.fields) });
  const address = `#${encodeURIComponent(name)}`;
  if (remember && location.hash !== address) history.pushState(true, "", address);
  show(view);
  reveal();
  for (const next of view.progress.upcoming.slice(0, 2)) firstPicture(next).decode().catch(() => {});
  if (view.reading) awaitWords(name).catch((error) => warn(error.message));
}

async function awaitWords(name) {
  while (state.view?.case === name && state.view.reading) {
    const version = state.view.version, view = await get("document", { case: name, wait: true });
    if (state.view?.case !== name || state.view.version !== version) continue;
    // The editor would hide what someone else has decided. Saving is refused, and shows it.
    if (state.editing && view.version !== version) return;
    show(view);
    reveal();
  }
}

export async function goOn(progress) {
  if (progress.upcoming.length) return open(progress.upcoming[0]);
  Object.assign(state, { view: null, progress, editing: false });
  if (location.hash) history.pushState(true, "", location.pathname + location.search);
  draw();
  if (progress.unread) setTimeout(() => state.view || refresh().catch((error) => warn(error.message)), POLL_MS);
}

export async function refresh() {
  const shown = state.view;
  const fresh = await (shown ? get("document", { case: shown.case }) : get("progress"));
  if (state.view !== shown) return;
  return shown ? show(fresh) : goOn(fresh);
}

// True once it is on the disk.
async function save(what) {
  const { view } = state;
  try {
    const { decision, document } = await post("decide", { case: view.case, version: view.version, ...what });
    own.push(decision);
    keepOwn();
    state.editing = false;
    warn("");
    (document.case === view.case ? show : arrive)(document);
    return true;
  } catch (error) {
    return refused(error);
  }
}

// After someone else's decision the editor closes: it hides their value, and its row may have moved.
async function refused(error) {
  const isStale = error.status === 409, typed = isStale && state.editing && editor.input.value;
  warn(`Not saved. ${error.message}${typed ? ` You typed: ${typed}` : ""}`);
  if (isStale) {
    state.editing = false;
    await refresh();
  }
  return false;
}

async function saveField(value, aliases = value === fieldAt().value ? fieldAt().aliases : []) {
  const { name } = fieldAt();
  if (!(await save({ labels: { [name]: value }, aliases: { [name]: aliases } }))) return false;
  say(`Saved ${name}: ${fieldAt().shown ?? "absent"}`);
  return true;
}

// Changing one row of a draft does not vouch for the others.
async function saveRows(change) {
  const field = fieldAt(), rows = structuredClone(field.value ?? []);
  change(rows);
  const isDraft = field.state === "draft" || field.state === "empty";
  if (!(await save({ [isDraft ? "drafts" : "labels"]: { [field.name]: rows } }))) return false;
  say(isDraft ? `Saved as a draft. The rows become labels when you confirm them.` : `Saved ${field.name}.`);
  return true;
}

function saveValue(value) {
  if (!isCell()) return saveField(value);
  const { row } = state.spot, { name } = kindAt();
  return saveRows((rows) => (rows[row] = { ...rows[row], [name]: value }));
}

function moveTo(spot) {
  state.spot = spot;
  draw();
  reveal();
}

function toNextOpen() {
  const { fields } = state.view, field = fields.findIndex((one, index) => index > state.spot.field && isOpen(one));
  if (field >= 0) moveTo({ field });
}

export function edit() {
  if (!holdsValue()) return fieldAt().rows.length ? (moveTo({ ...state.spot, row: 0, column: 0 }), edit()) : addRow();
  editor.begin();
  draw();
  editor.input.select();
}

function stopEditing() {
  state.editing = false;
  const { rows, value } = fieldAt();
  rows?.splice(value?.length ?? 0);
  show(state.view);
}

export const cancel = stopEditing;

// An untouched value is saved only if `always`. False if the editor has to stay open.
async function finishEditing(always = false) {
  if (!state.editing) return true;
  if (!editor.isChanged()) {
    if (always && !isCell() && fieldAt().state !== "empty") return saveField(fieldAt().value);
    stopEditing();
    return true;
  }
  const reading = await editor.read().catch((error) => (warn(`Not saved. ${error.message}`), { problem: true }));
  return !reading.problem && saveValue(reading.value);
}

export async function choose(spot) {
  if (isSame(spot, state.spot)) return true;
  if (!(await finishEditing())) return false;
  if (spots().some((one) => isSame(one, spot))) moveTo(spot);
  return true;
}

// It always ends in the editor, so that what is typed next is never taken for commands.
export async function saveAndEdit(step = 1) {
  const all = spots().filter((one) => holdsValue(one) || !fieldAt(one).rows.length);
  const { field, row } = state.spot, next = all[all.findIndex((one) => isSame(one, state.spot)) + step];
  const staysInRow = isCell() && next?.field === field && next.row === row;
  if (staysInRow && !editor.isChanged()) state.editing = false; // an empty new row must outlive its first cell
  else if (!(await finishEditing())) return false;
  // After the last row comes a new one, and after a new one that was left empty, the next field.
  if (step > 0 && next?.field !== field && row < fieldAt().rows?.length) return addRow();
  if (next && spots().some((one) => isSame(one, next))) moveTo(next);
  edit();
}

export function move(down, across = 0) {
  const { field, row, column = 0 } = state.spot;
  if (across) {
    const spot = { field, row, column: column + across };
    return spots().some((one) => isSame(one, spot)) && choose(spot);
  }
  const lines = spots().filter((one) => !isCell(one) || one.column === (one.field === field ? column : 0));
  const next = lines[lines.findIndex((one) => isSame(one, state.spot)) + down];
  return next && choose(next);
}

export async function confirm() {
  if (state.editing) {
    const wasCell = isCell();
    if (!(await finishEditing(true))) return false;
    return wasCell || toNextOpen();
  }
  const { view } = state, fields = toConfirm();
  if (view.reading && view.fields.some((field) => field.state === "empty")) return say("The page is still being read.");
  if (view.fields.every((field) => field.state === "empty")) return edit();
  const labels = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  if (fields.length && !(await save({ labels, leave: true }))) return false;
  const left = view.fields.filter((field) => isOpen(field) && !fields.includes(field)).map((field) => field.name);
  say(
    (fields.length ? `Saved ${counted(fields.length, "field")} of ${view.file}. ` : "") +
      (left.length ? `Left for later: ${left.join(", ")}.` : ""),
  );
  if (state.view.case === view.case) await goOn(await post("skip", { case: view.case }));
}

async function settle(value, aliases) {
  if (!(await saveField(value, aliases))) return false;
  if (!fieldAt().rows) toNextOpen();
}

export function take(index) {
  const field = fieldAt(), answer = field.answers[index];
  if (!answer) return say(`${field.name} has no answer ${index + 1}.`);
  // Its rows are not on the screen yet, so taking them does not confirm a draft.
  return field.rows ? saveRows((rows) => rows.splice(0, rows.length, ...answer.value)) : settle(answer.value);
}

export const keep = () => (fieldAt().state === "empty" ? say("There is nothing to keep.") : settle(fieldAt().value));

export function alias(index) {
  const field = fieldAt(), answer = index === undefined ? rivals(field).find((one) => one.shown) : field.answers[index];
  if (!field.joins) return say("Only a text or an id can have an alias.");
  if (!answer?.shown || field.shown === null || !rivals(field).includes(answer)) return say("There is no other spelling to accept.");
  return saveField(field.value, [...field.aliases, answer.value]);
}

export const absent = () => (isCell() ? saveValue(null) : settle(null));

export async function restAbsent() {
  const names = state.view.fields.filter((field) => field.state === "empty").map((field) => field.name);
  if (!names.length || state.view.reading) return say("No field is empty.");
  if (!(await save({ labels: Object.fromEntries(names.map((name) => [name, null])) }))) return false;
  say(`Saved as absent: ${names.join(", ")}`);
}

export function addRow() {
  const field = fieldAt().rows ? state.spot.field : state.view.fields.findIndex((one) => one.rows);
  if (field < 0) return say("No field has rows. Add one, as with --fields total,items.");
  moveTo({ field, row: state.view.fields[field].rows.push({}) - 1, column: 0 });
  edit();
  reveal();
}

export const removeRow = () => (isCell() ? saveRows((rows) => rows.splice(state.spot.row, 1)) : say("Choose a row first."));

export function clearColumn() {
  if (!isCell()) return say("Choose a cell first.");
  return saveRows((rows) => rows.forEach((row) => delete row[kindAt().name]));
}

// An extractor that takes one column for another does so in every row.
export function swapColumns(step) {
  const other = isCell() && fieldAt().columns[state.spot.column + step]?.name, own = kindAt().name;
  if (!other) return say("Choose a cell with a column on that side.");
  return saveRows((rows) => rows.forEach((row) => ([row[own], row[other]] = [row[other], row[own]])));
}

export async function skip() {
  if (!(await finishEditing())) return false;
  say(`Skipped ${state.view.file}.`);
  await goOn(await post("skip", { case: state.view.case }));
}

export const again = async () => goOn(await post("skip", { case: null }));

export const undo = () =>
  takeBack(post("undo", { own }), "This tab has nothing to undo. Shift+U undoes the last decision on the document that is shown.");

export const undoShown = () =>
  takeBack(post("undo-shown", { case: state.view.case, version: state.view.version }), "This document has no decision.");

async function takeBack(request, otherwise) {
  const undone = await request.catch(refused);
  if (!undone) return false;
  if (!undone.case) return (state.view ? say : warn)(otherwise);
  const spot = state.view?.case === undone.case ? state.spot : null;
  await open(undone.case);
  const field = state.view.fields.findIndex((one) => one.name === undone.fields[0]);
  if (spot?.field === field && spots().some((one) => isSame(one, spot))) moveTo(spot);
  else if (field >= 0) moveTo({ field });
  warn("");
  say(`Undone: ${undone.fields.join(", ")} of ${state.view.file}.`);
}

export async function fill(lines) {
  if (!holdsValue()) return say("Choose a cell first, or press N for a new row.");
  if (!state.editing) edit();
  await editor.fill(lines);
}
