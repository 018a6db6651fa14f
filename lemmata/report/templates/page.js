"use strict";
const form = document.querySelector(".filter");
const contents = document.querySelector(".contents details");
const files = [...document.querySelectorAll(".file")].map((section, index) => ({
  section,
  entry: contents.querySelectorAll("a")[index],
  cards: [...section.querySelectorAll(".result")],
}));
const total = document.querySelectorAll(".result").length;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = new Map();

// A card's own words: its labels, such as "Evidence", would match everything.
function wordsOf(card) {
  if (!texts.has(card)) {
    const parts = card.querySelectorAll("header, .prose, code, .checks, figcaption");
    texts.set(card, folded([...parts].map((part) => part.textContent).join(" ")));
  }
  return texts.get(card);
}

function filter() {
  const words = folded(form.elements.words.value).split(/\s+/).filter(Boolean);
  const kind = form.elements.kind.value;
  let shown = 0;
  for (const { section, entry, cards } of files) {
    for (const card of cards) {
      const matches = card.dataset.kinds.split(" ").includes(kind) && words.every((word) => wordsOf(card).includes(word));
      card.hidden = !matches;
      shown += matches;
    }
    section.hidden = entry.hidden = cards.every((card) => card.hidden);
  }
  form.querySelector("output").value = `${shown} of ${total}`;
  document.querySelector(".nothing").hidden = shown > 0 || total === 0;
}

// A link to a result that the filter hides clears the filter.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.hidden) {
    form.reset();
    filter();
    target.scrollIntoView();
  }
}

function highlight(event) {
  const id = event.target.closest(".node")?.dataset.id;
  for (const edge of event.currentTarget.querySelectorAll(".edge")) {
    edge.classList.toggle("lit", edge.dataset.used === id || edge.dataset.user === id);
  }
}

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  filter();
  const top = document.querySelector(".masthead").offsetHeight;
  if (scrollY > top) scrollTo(0, top);
});
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", (event) => reveal(event.target.closest("a[href^='#']")?.getAttribute("href") ?? ""));
for (const type of ["mouseover", "focusin"]) document.querySelector(".graph")?.addEventListener(type, highlight);
contents.open = matchMedia("(min-width: 64rem)").matches;
filter();
