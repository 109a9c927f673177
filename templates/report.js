// The page is complete without this: it adds the filters and the copy buttons.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function setUpFilters(form) {
  const status = form.querySelector("output");
  const facetsOf = (element) => JSON.parse(element.dataset.facets);

  function apply() {
    const wanted = all("select", form).map((select) => select.value);
    // A finding with no harness or project of its own concerns them all.
    const matches = (facets) =>
      wanted.every((value, i) => !value || !facets[i].length || facets[i].includes(value));
    let shown = 0;
    let absent = 0;
    for (const group of all(".group")) {
      const findings = all(".finding", group);
      for (const finding of findings) finding.hidden = !matches(facetsOf(finding));
      for (const remedy of all(".remedy", group)) {
        const { harness } = remedy.dataset;
        remedy.hidden = !matches([harness ? [harness] : [], [], []]);
      }
      for (const fold of all(".fold", group)) {
        const count = all(".finding:not([hidden])", fold).length;
        fold.hidden = !count;
        fold.querySelector(".count").textContent = count;
      }
      const here = findings.filter((finding) => !finding.hidden).length;
      const rest = group.querySelector(".left-out");
      const elsewhere = rest
        ? facetsOf(rest).reduce((sum, [facets, count]) => sum + (matches(facets) ? count : 0), 0)
        : 0;
      if (rest) {
        rest.hidden = !elsewhere;
        rest.querySelector(".count").textContent = elsewhere;
      }
      const more = group.querySelector(".fold.more");
      if (more && !group.querySelector(":scope > .finding:not([hidden])")) more.open = true;
      group.hidden = !(here + elsewhere);
      shown += here;
      absent += elsewhere;
    }
    const sentence = absent ? status.dataset.partly : status.dataset.wholly;
    status.textContent = sentence.replace("{count}", shown + absent).replace("{absent}", absent);
  }

  form.hidden = false;
  form.addEventListener("change", apply);
  // A link to a finding must not lead to one that a filter hides.
  for (const link of all('a[href^="#finding-"], a[href^="#indicator-"], a[href^="#rx-"]')) {
    link.addEventListener("click", () => {
      form.reset();
      apply();
      const target = document.getElementById(link.getAttribute("href").slice(1));
      for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
    });
  }
  apply();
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
