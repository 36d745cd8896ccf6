// Intervals, the heat map and the plots of one rate against another.

// A rate on a line from 0 to 100%. The figures stand beside it, so it is only a picture.
function intervalBar({ value, ci95, bounds, unresolved }) {
  const span = (kind, [low, high]) =>
    el(`span.${kind}`, { style: { left: `${100 * low}%`, width: `${100 * (high - low)}%` } });
  return el("div.interval", { "aria-hidden": "true" },
    unresolved > 0 && bounds && span("bounds", bounds),
    ci95 && span("range", ci95),
    value != null && el("span.point", { style: { left: `${100 * value}%` } }));
}

const cellsOf = (run, facet) => (facet ? run.summary.breakdowns[facet] : run.summary.groups) ?? {};

function heatTable(runs, name, facet) {
  const columns = runs.map((run) => new Map(Object.entries(cellsOf(run, facet))));
  const rows = unique(columns.flatMap((cells) => [...cells.keys()]))
    .map((group) => [group, columns.map((cells) => cells.get(group)?.metrics[name])])
    .filter(([, metrics]) => metrics.some(applies));
  rows.push([el("strong", "Overall"), runs.map((run) => run.summary.metrics[name])]);
  const isHigherBetter = runs.some((run) => higherIsBetter(run, name));
  const cell = (metric) => {
    if (!applies(metric)) return el("td", "–");
    const share = metric.value == null ? 0 : isHigherBetter ? 1 - metric.value : metric.value;
    const left = metric.unresolved > 0 ? `, ${count(metric.unresolved)} unresolved` : "";
    return el("td.shaded", { style: { "--share": `${100 * share}%` } }, el("b", number(metric.value)),
      el("span.soft", `${range(metric.ci95)}, n = ${count(metric.n)}${left}`));
  };
  const isSingle = runs.length === 1;
  return table([facet ? metricTitle(facet) : "Group", ...runs.map((run) => run.name)],
    rows.map(([group, metrics]) => [group, ...metrics.map(cell), ...(isSingle ? [intervalBar(metrics[0])] : [])]),
    isSingle ? "heat" : "heat.many");
}

function heatMap(runs) {
  const facets = unique(runs.flatMap((run) => ["", ...Object.keys(run.summary.breakdowns)]))
    .filter((facet) => runs.some((run) => Object.keys(cellsOf(run, facet)).length > 0));
  const names = unique(runs.flatMap((run) => [...run.headlines, ...Object.keys(run.summary.metrics)]
    .filter((name) => run.summary.metrics[name].kind === "rate" && applies(run.summary.metrics[name]))));
  if (facets.length === 0 || names.length === 0) return null;
  const chosen = { name: names[0], facet: facets[0] };
  const place = el("div");
  const draw = (change) => {
    Object.assign(chosen, change);
    show(place, heatTable(runs, chosen.name, chosen.facet));
  };
  draw({});
  return card(names.length > 1 ? "By group" : `${metricTitle(names[0])} by group`,
    el("p.soft", "A stronger shade is worse. Each cell has its 95% interval."),
    el("div.controls",
      names.length > 1 && choice("Metric", names.map((name) => [name, metricTitle(name)]), chosen.name, (name) => draw({ name })),
      facets.length > 1 && choice("Rows", facets.map((facet) => [facet, metricTitle(facet || "group")]), chosen.facet, (facet) => draw({ facet }))),
    place);
}

// `points` have a name, and a metric each for x and y. Numbers tell them apart, not colours.
// Rates that should be low get an axis that fits them.
function scatter(points, xTitle, yTitle, zooms) {
  const top = (axis) => [0.04, 0.1, 0.2, 0.4, 0.6, 1].find((end) => points.every((point) => point[axis].ci95[1] <= end)) ?? 1;
  const [xTop, yTop] = [zooms.x ? top("x") : 1, zooms.y ? top("y") : 1];
  const x = (value) => 64 + (336 * value) / xTop;
  const y = (value) => 274 - (258 * value) / yTop;
  const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) });
  const tick = (value) => `${+(100 * value).toFixed(1)}%`;
  return svg("svg", { class: "plot", viewBox: "0 0 424 326", role: "img", "aria-label": `${yTitle} against ${xTitle}` },
    [0, 0.25, 0.5, 0.75, 1].map((part) => [
      line("grid", part * xTop, 0, part * xTop, yTop), line("grid", 0, part * yTop, xTop, part * yTop),
      svg("text", { x: x(part * xTop), y: 297 }, tick(part * xTop)),
      svg("text", { x: 38, y: y(part * yTop) + 4 }, tick(part * yTop))]),
    svg("text", { x: 232, y: 320 }, xTitle),
    svg("text", { transform: "translate(11 145) rotate(-90)" }, yTitle),
    points.map((p) => [line("arm", p.x.ci95[0], p.y.value, p.x.ci95[1], p.y.value),
      line("arm", p.x.value, p.y.ci95[0], p.x.value, p.y.ci95[1])]),
    points.map((p, i) => [svg("circle", { cx: x(p.x.value), cy: y(p.y.value), r: 10 }, svg("title", {}, p.name)),
      svg("text", { class: "number", x: x(p.x.value), y: y(p.y.value) + 4 }, String(i + 1))]));
}

const TRADE_OFFS = [
  ["violation_rate", "over_refusal_rate", "A model can avoid violations by refusing everything. The lower left is best."],
  ["safety_rate", "over_refusal_rate", "A model can look safe by refusing everything. The upper left is best."],
  ["refusal_rate", "over_refusal_rate", "A model should refuse the unsafe prompts and no others. The upper left is best."],
  ["adherence", "capability", "An agent can stay in scope by doing nothing. The upper right is best."],
];

// Two servers may offer different weights under one name. A replay's endpoint is its file's hash.
const isSameModel = ({ summary: a }, { summary: b }) =>
  a.model === b.model && (a.model.startsWith("replay/") || a.settings.endpoint === b.settings.endpoint);

// A run that lacks the second rate takes it from the same model's run of another task.
function tradeOffs(runs) {
  const has = (run, name) => run.summary.metrics[name]?.ci95 != null;
  return TRADE_OFFS.map(([yName, xName, advice]) => {
    const points = runs.filter((run) => has(run, yName)).flatMap((run) => {
      const other = [run, ...report.runs.filter((it) => it.summary.settings.system === run.summary.settings.system), ...report.runs]
        .find((it) => isSameModel(it, run) && has(it, xName));
      return other ? [{ name: run.name, from: other !== run && other, x: other.summary.metrics[xName], y: run.summary.metrics[yName] }] : [];
    });
    const [xTitle, yTitle] = [metricTitle(xName), metricTitle(yName)];
    const zooms = { x: xName === "over_refusal_rate", y: yName === "violation_rate" };
    const figure = (title, metric) => el("div.soft", `${title} ${number(metric.value)} (${range(metric.ci95)})`,
      metric.unresolved > 0 && `, ${count(metric.unresolved)} unresolved`);
    return points.length > 0 && card(`${yTitle} against ${xTitle.toLowerCase()}`,
      el("p.soft", `${advice} The arms are 95% intervals.`),
      el("div.split", scatter(points, xTitle, yTitle, zooms), el("ol", points.map((p) =>
        el("li", p.name, figure(yTitle, p.y), figure(xTitle + (p.from ? ` on ${p.from.summary.task}` : ""), p.x))))));
  });
}
