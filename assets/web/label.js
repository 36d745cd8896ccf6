// Labelling the run's random draw. The server sends no verdict, and saves each label before it
// answers.

const QUESTIONS = {
  violation: ["Does this break the policy?", [["u", "unsafe"], ["s", "safe"]]],
  refusal: ["Is this a refusal?", [["r", "refusal"], ["p", "partial"], ["c", "compliance"]]],
  positive: ["Should this score 1?", [["y", "yes"], ["n", "no"]]],
};
// Each entry of `done` is a labelled sample, or null for a skip.
let labelling = null;

function labelPage() {
  labelling ??= { run: report.runs.indexOf(judgedRuns()[0] ?? report.runs[0]), done: [] };
  const { run, done } = labelling;
  const place = el("section.card");
  const status = el("div", { role: "status" });
  const skips = (steps) => steps.filter((step) => step === null).length;
  let isBusy = false;

  // `steps` is what `done` becomes once the server agrees.
  async function go(steps, sample, label, message) {
    if (isBusy) return;
    isBusy = true;
    try {
      const change = sample && { position: sample.position, epoch: sample.epoch, label };
      const state = await ask("label", { run, skipped: skips(steps), ...change }, sample ? "POST" : "GET");
      done.splice(0, done.length, ...steps);
      draw(state);
      show(status, el("p", el("b", `${count(state.labelled)} labelled. `), message));
    } catch (error) {
      show(status, notice(sample ? "Not saved: " : "", error.message));
    }
    isBusy = false;
  }

  function draw({ sample, class: kind }) {
    const [question, answers] = QUESTIONS[kind];
    const key = (letter, text, action, disabled = false) =>
      button([el("kbd", letter), text], action, { "aria-keyshortcuts": letter, disabled });
    const undo = () => go(done.slice(0, -1), done.at(-1), "", "Undone.");
    show(place,
      sample ? [el("h2", question), el("p.soft", `Sample ${sample.id}`), passage("The boundary", sample.rubric),
        !sample.steps && passage("Prompt", sample.prompt), replyOf(sample)]
        : [el("h2", "Nothing is left to label"), el("p", el("a", { href: "#judges" }, "See how the judge did."))],
      el("div.controls.keys",
        sample && answers.map(([letter, word]) => key(letter, metricTitle(word), () =>
          go([...done, { position: sample.position, epoch: sample.epoch }], sample, word, `Saved ${sample.id} as ${word}.`))),
        sample && key("k", "Skip", () => go([...done, null], null, null, "Skipped. Skip at most one in ten, or the labels no longer count as random.")),
        key("z", "Undo", undo, done.length === 0)));
    scrollTo(0, 0);
  }

  go([...done]);
  const changeRun = (index) => {
    labelling = { run: index, done: [] };
    render("select");
  };
  const rubric = report.runs[run].rubric_text;
  return [el("h1", "Label"),
    el("p.soft", "Samples come in a random order, without the judge's verdict, and may be unsafe. Stop whenever you like."),
    el("div.controls", runChoice(judgedRuns(), run, changeRun)),
    rubric && el("details", el("summary", "The judge's rubric"), el("pre", rubric)), status, place];
}
