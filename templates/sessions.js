
// The table of sessions. Rows are made as they are shown, and text only ever goes in as text.
function setUpSessions(card) {
  const FIRST_ROWS = 15;
  const MORE_ROWS = 100;
  const data = JSON.parse(document.getElementById("session-data").textContent);
  const { names, words } = data;
  const search = document.getElementById("session-search");
  const body = card.querySelector("tbody");
  const more = card.querySelector(".pager button");

  const say = (sentence, fields) => sentence.replace(/{(\w+)}/g, (_, name) => fields[name]);
  const usd = (amount) =>
    amount > 0 && amount < 0.005
      ? "<$0.01"
      : amount.toLocaleString("en-US", { style: "currency", currency: "USD" });
  const shortId = (id) => (id.length <= 16 ? id : `${id.slice(0, 8)}…${id.slice(-4)}`);
  const weight = (finding) => (finding.minor ? 0 : words.severities.length - finding.severity);

  const records = ({ columns, rows }) =>
    rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
  const findings = records(data.findings);
  const sessions = records(data.sessions).map((row) => ({
    ...row,
    name: row.title || shortId(row.id),
    agent: names[row.agent],
    repo: names[row.repo],
    branch: names[row.branch],
    findings: row.findings.map((index) => findings[index]),
  }));
  const notable = (session) => session.findings.filter((finding) => !finding.minor);
  let [key, isAscending, listed] = ["cost", false, sessions];

  function fill(id, texts) {
    const element = document.getElementById(id).content.firstElementChild.cloneNode(true);
    for (const slot of all("[data-slot]", element)) slot.textContent = texts[slot.dataset.slot];
    return element;
  }

  function cost({ cost, floor }) {
    if (!floor) return usd(cost);
    return cost ? say(words.atLeast, { amount: usd(cost) }) : words.unpriced;
  }

  function duration(seconds) {
    const minutes = Math.round(seconds / 60);
    if (seconds < 60) return say(words.seconds, { seconds });
    if (minutes < 60) return say(words.minutes, { minutes });
    return say(words.hours, { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
  }

  function row(session) {
    const [worst] = notable(session);
    const element = fill("session-row", {
      ...session,
      duration: duration(session.duration),
      findings: notable(session).length,
      cost: cost(session),
    });
    if (worst) element.querySelector(".badge").classList.add(words.severities[worst.severity][0]);
    else element.querySelector(".badge").remove();
    element.addEventListener("click", () => {
      const button = element.querySelector("button");
      const wasOpen = button.getAttribute("aria-expanded") === "true";
      button.setAttribute("aria-expanded", !wasOpen);
      if (wasOpen) element.nextElementSibling.remove();
      else element.after(detail(session));
    });
    return element;
  }

  function detail(session) {
    const figures = Object.entries(words.figures).map(([name, label]) => say(label, { count: grouped(session[name]) }));
    const element = fill("session-detail", { figures: [names[session.models], ...figures].filter(Boolean).join(" · ") });
    const parts = session.split.map((amount, i) => [amount, words.parts[i]]).filter(([amount]) => amount);
    for (const [amount, label] of parts.sort((a, b) => b[0] - a[0])) {
      const bar = fill("session-part", { label, cost: usd(amount) });
      bar.querySelector("rect").setAttribute("width", `${Math.max(1, (100 * amount) / parts[0][0])}%`);
      element.querySelector(".bars").append(bar);
    }
    element.querySelector("ul").append(...session.findings.map(mention));
    element.querySelector(".none").hidden = session.findings.length > 0;
    element.querySelector("code").textContent = data.command.join(session.argument || session.id);
    setUpCopying(element.querySelector("button.copy"));
    return element;
  }

  function mention(finding) {
    const [indicator, title] = data.indicators[finding.indicator];
    const [tone, severity] = finding.minor ? ["minor", words.minor] : words.severities[finding.severity];
    const onPage = document.getElementById(`finding-${finding.id}`);
    const isShared = finding.sessions > 1;
    const element = fill("session-finding", {
      severity,
      title,
      reach: isShared ? say(words.shared, { count: grouped(finding.sessions) }) : "",
      gist: onPage?.querySelector(isShared ? ".subject b" : ".gist").textContent ?? "",
    });
    element.querySelector(".badge").classList.add(tone);
    element.querySelector("a").href = `#${onPage?.id ?? `indicator-${indicator}`}`;
    return element;
  }

  function show(count) {
    const from = all(".session", body).length;
    const rows = listed.slice(from, from + count).map(row);
    body.append(...rows);
    more.hidden = from + rows.length === listed.length;
    card.querySelector("[role=status]").textContent = say(words.shown, {
      shown: grouped(from + rows.length),
      count: grouped(listed.length),
    });
    return rows;
  }

  function list() {
    const terms = search.value.toLowerCase().split(/\s+/);
    const text = (s) => [s.id, s.name, s.agent, s.repo, s.branch].join("\n").toLowerCase();
    // The worst finding decides, and then their number.
    const trouble = (s) => notable(s).length && weight(s.findings[0]) + 1 - 1 / notable(s).length;
    const value = key === "findings" ? trouble : (session) => session[key];
    const { compare } = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const order = (a, b) => (typeof a === "string" ? compare(a, b) : a - b);
    listed = sessions
      .filter((session) => terms.every((term) => text(session).includes(term)))
      .sort((a, b) => order(value(a), value(b)) * (isAscending ? 1 : -1) || b.cost - a.cost);
    for (const head of all("[data-key]", card)) {
      if (head.dataset.key === key) head.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
      else head.removeAttribute("aria-sort");
    }
    body.replaceChildren();
    show(FIRST_ROWS);
  }

  for (const head of all("[data-key]", card)) {
    head.addEventListener("click", () => {
      const chosen = head.dataset.key;
      isAscending = chosen === key ? !isAscending : ["name", "repo"].includes(chosen);
      key = chosen;
      list();
    });
  }
  search.addEventListener("input", list);
  more.addEventListener("click", () => show(MORE_ROWS)[0].querySelector("button").focus());
  card.hidden = search.hidden = false;
  list();
}

all("#session-table").forEach(setUpSessions);
