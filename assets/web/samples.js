// The list of samples, from the file itself or from the server.

const PAGE_SIZE = 50;
const STANDINGS = ["unsafe", "unresolved", "failed", "passed", "pending"];
const filter = { run: 0, standing: "", outcome: "", group: "", text: "" };

const holdsText = (value, text) => typeof value === "string" ? value.toLowerCase().includes(text)
  : value !== null && typeof value === "object" && Object.values(value).some((part) => holdsText(part, text));

function embeddedPage(from) {
  const text = filter.text.toLowerCase();
  const found = embedded[filter.run]
    .filter((it) => ["standing", "outcome", "group"].every((key) => !filter[key] || it[key] === filter[key]) &&
      (!text || holdsText([it.id, it.prompt, it.response, it.reasoning, it.detail, it.steps], text)))
    .sort((a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing));
  const end = from + PAGE_SIZE;
  return { samples: found.slice(from, end), total: found.length, next: end < found.length ? end : undefined };
}

// The server searches for a moment at a time, so that a search can be dropped for a newer one.
async function livePage(from, isWanted) {
  const page = { samples: [], next: from };
  do {
    const part = await ask("samples", { ...filter, from: page.next, count: PAGE_SIZE - page.samples.length });
    Object.assign(page, { samples: [...page.samples, ...part.samples], total: part.total, next: part.next });
  } while (isWanted() && page.next !== undefined && page.samples.length < PAGE_SIZE);
  return page;
}

function sampleRow(run, sample) {
  const body = el("div");
  const ontoggle = async ({ target }) => {
    if (!target.open) return show(body);
    try {
      const { position, epoch } = sample;
      show(body, sampleBody(isLive ? await ask("sample", { run, position, epoch }) : sample));
    } catch (error) {
      show(body, notice(error.message));
    }
  };
  const name = [sample.id, report.runs[run].epochs > 1 && `epoch ${sample.epoch}`, sample.group].filter(Boolean).join(" · ");
  return el("details.sample", { ontoggle },
    el("summary", tag(sample.standing, sample.standing), el("span.soft", { title: name }, name),
      el("span.start", sample.prompt?.slice(0, 240) ?? sample.outcome)), body);
}

function leftOut(run) {
  const held = embedded[filter.run];
  const missing = STANDINGS.map((name) => [name, run.standings[name] - held.filter((it) => it.standing === name).length])
    .filter(([, n]) => n > 0).map(([name, n]) => `${count(n)} ${name}`);
  return missing.length > 0 && notice(`This file holds ${count(held.length)} of ${count(run.summary.samples)} samples, ` +
    `the first of each kind in the run's random order. Left out: ${missing.join(", ")}. ` +
    "The figures cover them all, and assay view shows them all.");
}

function samplesPage() {
  const run = report.runs[filter.run];
  const list = el("div");
  const status = el("p.soft", { role: "status" });
  const more = button("Show more", () => load(next), { hidden: true });
  let next;
  let latest = 0;
  async function load(from) {
    const own = ++latest;
    show(status, "Searching…");
    try {
      const page = isLive ? await livePage(from, () => own === latest && list.isConnected) : embeddedPage(from);
      if (own !== latest) return;
      const rows = page.samples.map((sample) => sampleRow(filter.run, sample));
      if (from === 0) show(list);
      list.append(...rows);
      if (from > 0) rows[0]?.firstChild.focus();
      next = page.next;
      more.hidden = next === undefined;
      const shown = list.children.length;
      show(status, shown === 0 ? "No sample matches." : `Showing ${count(shown)}${page.total ? ` of ${count(page.total)}` : ""}.`);
    } catch (error) {
      show(status, error.message);
    }
  }
  const set = (key) => (value) => {
    filter[key] = value;
    load(0);
  };
  const among = (title, key, counts) => counts.length > 0 && choice(title,
    [["", "all"], ...counts.filter(([, n]) => n > 0).map(([name, n]) => [name, `${name} (${count(n)})`])], filter[key], set(key));
  const changeRun = (index) => {
    Object.assign(filter, { run: index, standing: "", outcome: "", group: "" });
    render("select");
  };
  load(0);
  return [el("h1", "Samples"), dataLabels([run]), !isLive && leftOut(run),
    report.redacted && notice("This report is redacted: it holds no prompt or reply."),
    el("section.card", el("div.controls", runChoice(report.runs, filter.run, changeRun),
      among("Result", "standing", Object.entries(run.standings)), among("Outcome", "outcome", Object.entries(run.summary.outcomes)),
      among("Group", "group", Object.entries(run.summary.groups).map(([name, cell]) => [name, cell.samples])),
      el("label", "Search (press /)", el("input", { type: "search", value: filter.text, oninput: (event) => set("text")(event.target.value) }))),
    status, list, more)];
}
