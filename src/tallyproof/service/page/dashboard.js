// Every figure comes worded from the service. The numbers beside them only place marks.
import { add, part } from "./elements.js";
import { replyOf } from "./replies.js";

const STATUSES = {
  PASS: ["good", "✓ "],
  STABLE: ["strong", "= "],
  FAIL: ["bad", "✕ "],
  MEASURED: ["strong", ""],
  RUNNING: ["live", "… "],
};
const MEASURES = { accuracy: "accuracy", cer: "CER" };
const TOP = 8, BOTTOM = 76, POLL_MS = 3000;
let drawn, timer;

const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const title = (run) => run.name ?? run.extractor ?? run.id;
const measured = (things) => Object.keys(MEASURES).filter((measure) => things.some((one) => one[measure] != null));
const when = (run) => (run.rescored ? `${moment(run.rescored)} · rescored` : moment(run.started));

function drawChart(parent, runs, measure) {
  const ends = runs.length > 1 ? [runs[0], runs.at(-1)] : runs;
  const figure = add(parent, "figure", { class: measure });
  const caption = `${MEASURES[measure]}: ${ends.map((run) => run.shown[measure]).join(" → ")}`;
  add(figure, "figcaption", {}, caption);
  const highest = runs.reduce((one, other) => (other[measure] > one[measure] ? other : one));
  const [top, labels] = measure === "cer" ? [highest.cer || 1, ["0", highest.cer ? highest.shown.cer : ""]] : [1, ["0%", "100%"]];
  const svg = add(figure, "svg", { role: "img", "aria-label": caption, height: BOTTOM + 8 });
  [BOTTOM, TOP].forEach((y, index) => {
    add(svg, "line", { x1: 0, x2: "100%", y1: y, y2: y });
    add(svg, "text", { x: -8, y: y + 4, "text-anchor": "end" }, labels[index]);
  });
  const points = runs.map((run, index) => [
    `${2 + (96 * index) / Math.max(runs.length - 1, 1)}%`,
    BOTTOM - ((BOTTOM - TOP) * run[measure]) / top,
  ]);
  points.forEach(([x, y], index) => {
    const [run, [x1, y1]] = [runs[index], points[Math.max(index - 1, 0)]];
    add(svg, "line", { class: "step", x1, y1, x2: x, y2: y });
    add(add(svg, "circle", { cx: x, cy: y, r: 3.5 }), "title", {}, `${run.id}, ${moment(run.started)}: ${run.shown[measure]}`);
  });
  const dates = add(figure, "p", { class: "dates" });
  for (const run of ends) add(dates, "span", {}, moment(run.started));
}

function drawTrends(trends, byId) {
  part("trends").replaceChildren();
  for (const trend of trends) {
    const runs = trend.runs.map((id) => byId.get(id));
    const block = add(part("trends"), "article");
    add(block, "h3", {}, trend.name);
    add(block, "small", {}, `${runs.length} runs · ${trend.scope}`);
    for (const measure of measured(runs)) drawChart(block, runs.filter((run) => run[measure] != null), measure);
  }
}

function drawLatest(latest, runs, byId) {
  const documents = latest?.documents ?? [];
  part("latest").hidden = !documents.length;
  if (!documents.length) return;
  const run = byId.get(latest.id);
  const newer = runs.length - 1 - runs.indexOf(run);
  const facts = [`run ${run.id}`, run.status, when(run)];
  if (documents.length < latest.total) facts.push(`${documents.length} of ${latest.total} documents`);
  if (newer) facts.push(newer === 1 ? "1 newer run has no result" : `${newer} newer runs have no result`);
  part("latest").querySelector("h3").textContent = `${title(run)} on ${run.corpus}, the worst documents first`;
  part("latest").querySelector("small").textContent = facts.join(" · ");
  const [head, body] = ["thead tr", "tbody"].map((name) => part("latest").querySelector(name));
  for (const old of [head, body]) old.replaceChildren();
  const measures = measured(documents);
  for (const name of ["document", ...measures.map((measure) => MEASURES[measure])]) add(head, "th", { scope: "col" }, name);
  for (const one of documents) {
    const row = add(body, "tr");
    const name = add(row, "td", { title: one.name }, one.name);
    // Accuracy counts header fields only.
    if (one.wrong_lists) add(add(name, "small"), "span", { class: "bad" }, `${one.wrong_lists} wrong list${one.wrong_lists > 1 ? "s" : ""}`);
    for (const measure of measures) {
      const cell = add(row, "td", { class: measure }, one.shown[measure]);
      if (one[measure] == null) continue;
      add(add(cell, "div", { class: "bar" }), "div").style.width = `${Math.min(one[measure], 1) * 100}%`;
    }
  }
}

function listRun(run) {
  const item = add(part("runs"), "li");
  const [tone, sign] = STATUSES[run.status] ?? ["warn", "? "];
  const head = add(item, "p", { class: "head" });
  add(head, "b", { class: `verdict ${tone}` }, sign + run.status);
  add(head, "span", { class: "name", title: title(run) }, title(run));
  if (run.report) add(head, "a", { href: run.report }, "Open report");
  const figures = add(item, "p", { class: "measures" });
  for (const measure of measured([run])) add(add(figures, "span", {}, `${MEASURES[measure]} `), "b", {}, run.shown[measure]);
  add(item, "p", { class: "reason" }, run.reason);
  if (!run.started) return;
  const origin = run.rescored_from ? ` from run ${run.rescored_from} of ${moment(run.started)}` : "";
  add(item, "small", {}, `${when(run)}${origin} · ${run.corpus} · ${run.scope} · run ${run.id}`);
}

function draw({ error, total, runs = [], trends = [], latest }) {
  part("no-runs").textContent = error ?? "No runs yet. Make one here with: tallyproof demo";
  part("no-runs").hidden = runs.length > 0;
  part("dashboard").hidden = !runs.length;
  part("count").textContent = total > runs.length ? `the newest ${runs.length} of ${total}` : total || "";
  const byId = new Map(runs.map((run) => [run.id, run]));
  part("runs").replaceChildren();
  [...runs].reverse().forEach(listRun);
  drawTrends(trends, byId);
  drawLatest(latest, runs, byId);
}

async function refresh() {
  const stats = await replyOf("/api/stats").catch((error) => ({ error: error.message }));
  // Drawing the same again would lose the reader's place.
  if (JSON.stringify(stats) !== drawn) draw(stats);
  drawn = JSON.stringify(stats);
  clearTimeout(timer);
  if (!stats.error) timer = setTimeout(() => document.hidden || refresh(), POLL_MS);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
