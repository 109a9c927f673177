// The findings read without this: it adds their filters, the copy buttons and unfolding.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const grouped = (number) => number.toLocaleString("en-US");
const setCount = (root, count) => (root.querySelector(".count").textContent = grouped(count));

function applyFilters(form) {
  const wanted = all("select", form).map((select) => select.value);
  const isFiltered = wanted.some(Boolean);
  // A finding with no harness or repository of its own concerns them all.
  const matches = (facets) =>
    wanted.every((value, i) => !value || !facets[i].length || facets[i].includes(value));
  const matching = (element) =>
    JSON.parse(element.dataset.facets).reduce((sum, [facets, n]) => sum + n * matches(facets), 0);
  const findingsIn = (root) =>
    all(".finding, .left-out", root).reduce((sum, each) => sum + matching(each), 0);
  const recount = (element, count) => {
    element.hidden = !count;
    setCount(element, count);
  };

  for (const each of all("[data-facets]")) each.hidden = !matching(each);
  for (const rest of all(".left-out")) setCount(rest, matching(rest));
  for (const group of all(".group")) {
    const count = findingsIn(group);
    const hasFix = (root) => root.querySelector(".remedy:not([hidden])");
    for (const fold of all(".fold", group)) {
      recount(fold, findingsIn(fold));
      if (hasFix(fold)) fold.hidden = false;
    }
    const next = group.querySelector(".fold.more:not([hidden])");
    if (next && !group.querySelector(":scope > .finding:not([hidden])")) next.open = true;
    for (const tally of all(".filtered", group)) {
      setCount(tally, count);
      tally.hidden = !isFiltered;
      tally.previousElementSibling.hidden = isFiltered;
    }
    group.hidden = !count && !hasFix(group);
  }
  for (const fold of all("#minor, #withdrawn")) {
    recount(fold, all(":is(.group, .result):not([hidden])", fold).length);
  }
  if (!document.querySelector("#findings > .group:not([hidden])")) {
    for (const fold of all("#minor")) fold.open = true;
  }
  setCount(form, findingsIn(document));
}

function setUpFilters(form) {
  form.hidden = false;
  form.addEventListener("change", () => applyFilters(form));
  form.addEventListener("reset", () => {
    for (const select of all("select", form)) select.value = "";
    applyFilters(form);
  });
  // A browser may put back the choices of an earlier visit, without a change event.
  addEventListener("pageshow", () => applyFilters(form));
  applyFilters(form);
}

// What a link leads to must be neither folded nor filtered away.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) document.querySelector("form.filters")?.reset();
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
  target.querySelector(":scope > .section-fold:only-child")?.setAttribute("open", "");
}

function unfoldForPrinting() {
  const folded = all(":is(.basis, details:not(.aside)):not([open])");
  for (const each of folded) each.open = true;
  addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)), { once: true });
}

function setUpCopying(button) {
  const caption = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    const source = button.closest(".copyable").querySelector("code");
    try {
      await navigator.clipboard.writeText(source.textContent);
    } catch {
      source.classList.remove("whole");
      getSelection().selectAllChildren(source);
      return;
    }
    button.textContent = document.body.dataset.copied;
    setTimeout(() => (button.textContent = caption), 1500);
  });
}

all("form.filters").forEach(setUpFilters);
all("button.copy").forEach(setUpCopying);
addEventListener("click", ({ target }) => reveal(target.closest('a[href^="#"]')?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("beforeprint", unfoldForPrinting);
reveal(location.hash);
