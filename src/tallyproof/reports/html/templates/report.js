"use strict";
const filters = document.querySelector(".filters");
const viewer = document.getElementById("viewer");

function filterCases() {
  const { locale, field, cause, failing } = Object.fromEntries(new FormData(filters));
  const matches = (line) =>
    (!field || line.dataset.field === field) &&
    (!cause || (line.dataset.causes ?? "").split(" ").includes(cause)) &&
    (!failing || line.classList.contains("wrong") || !line.dataset.field);
  const rows = document.querySelectorAll(".case");
  let shown = 0;
  for (const row of rows) {
    for (const card of row.querySelectorAll(".card")) {
      const lines = [...card.querySelectorAll(".field")];
      for (const line of lines) line.hidden = !matches(line);
      card.hidden = Boolean(
        (locale && card.dataset.locale !== locale) ||
          (failing && !card.classList.contains("failing")) ||
          ((field || cause) && lines.every((line) => line.hidden)),
      );
    }
    row.hidden = !row.querySelector(".card:not([hidden])");
    if (!row.hidden) shown += 1;
  }
  filters.querySelector("output").value = `${shown} of ${rows.length} cases`;
}

function followLink(link) {
  filters.reset();
  for (const [name, value] of Object.entries(link.dataset)) filters.elements[name].value = value;
  filterCases();
}

function enlarge(button) {
  const page = button.querySelector("svg").cloneNode(true);
  page.setAttribute("viewBox", button.dataset.frame);
  page.style.maxWidth = `${Math.min(Math.max(page.viewBox.baseVal.width, 600), 900)}px`;
  const facts = button.closest("[data-exhibit]").cloneNode(true);
  for (const part of facts.querySelectorAll("button, a")) part.remove();
  for (const line of facts.querySelectorAll(".field")) line.hidden = false;
  for (const part of facts.querySelectorAll("details")) part.open = true;
  const key = document.createElement("p");
  key.className = "note faint";
  key.textContent = [
    page.querySelector(".wrong") && "Solid red: a value to correct.",
    page.querySelector(".right") && "Dashed green: right.",
    page.querySelector(".outlines") && "Thin blue: the extractor's own boxes.",
    button.dataset.note,
  ].filter(Boolean).join(" ");
  const title = button.closest(".case")?.querySelector("h3").cloneNode(true) ?? "";
  viewer.querySelector(".viewer-page").replaceChildren(page);
  viewer.querySelector(".viewer-side").replaceChildren(title, key, facts);
  viewer.showModal();
  viewer.querySelector(".viewer-page").scrollTo(0, 0);
  page.querySelector(".wrong")?.scrollIntoView({ block: "center", inline: "center" });
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-frame]");
  const link = event.target.closest('a[href="#cases"]');
  if (button) enlarge(button);
  else if (link) followLink(link);
  else if (event.target === viewer) viewer.close();
});

if (filters) {
  filters.hidden = false;
  filters.addEventListener("change", filterCases);
  // A form is reset only after its event has been handled.
  filters.addEventListener("reset", () => setTimeout(filterCases));
  filterCases();
}
