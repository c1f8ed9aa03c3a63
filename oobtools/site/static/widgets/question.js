// One question as a form: to answer, or marked and explained.
"use strict";

oob.question = (() => {
  const { el, fill } = oob;
  const LETTERS = ["A", "B", "C", "D", "E"];
  const pageLoaded = new Promise((resolve) => addEventListener("load", resolve));
  let forms = 0;

  // The theme's "Back to top" floats over the page, so the style sheet hides it while questions are in view.
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) target.classList.toggle("oob-in-view", isIntersecting);
  });
  for (const root of document.querySelectorAll(".oob-practice, .oob-drill, .oob-mock")) watcher.observe(root);

  // The questions on this page, kept for this tab so that Back or a reload finds them as they were.
  function onPage() {
    return new oob.Store(`page-${location.pathname}`, 1, ({ format, version, ...kept }) => {
      if (!Array.isArray(kept.attempts) || !kept.attempts.every(oob.progress.isAttempt)) throw new oob.Unreadable();
      return kept;
    }, "sessionStorage");
  }

  // Only for the HTML that the build wrote.
  function rich(tag, html, attributes = {}) {
    return Object.assign(el(tag, attributes), { innerHTML: html });
  }

  async function typeset(node) {
    if (!window.MathJax?.startup?.promise) await pageLoaded;
    await MathJax.startup.promise;
    await MathJax.typesetPromise([node]);
    // A printout keeps its columns, so one that is a little too wide is set smaller.
    for (const pre of node.querySelectorAll("pre")) {
      for (let size = 12; size >= 9.5 && pre.scrollWidth > pre.clientWidth; size -= 0.5) pre.style.fontSize = `${size}px`;
    }
    // Tab shouldn't stop at every symbol.
    for (const maths of node.querySelectorAll("mjx-container:not([data-more])")) maths.removeAttribute("tabindex");
    // A column's header is announced as plain text, so a symbol there needs some.
    for (const mathml of node.querySelectorAll("th mjx-assistive-mml")) {
      mathml.replaceWith(el("span", { class: "visually-hidden" }, mathml.textContent));
    }
  }

  function show(node, ...children) {
    window.MathJax?.typesetClear?.([node]);
    typeset(fill(node, children));
  }

  const tag = (text, kind = "") => el("span", { class: `oob-tag ${kind}` }, text);

  function form(question, title, tags, choice = null) {
    const id = `oob-question-${++forms}`;
    const choices = question.choices.map((html, k) =>
      el("label", { class: "oob-choice" },
        el("input", { type: "radio", name: "choice", value: k, checked: k === choice }),
        el("span", { class: "oob-letter" }, LETTERS[k]),
        rich("span", html, { class: "oob-text" })));
    const source = `${question.family}/${question.id}`; // to find a question again when a reader reports it
    const submit = (event) => event.preventDefault();
    const stem = rich("div", question.stem, { class: "oob-text oob-stem", id });
    return el("form", { class: "oob-question oob-card", "data-question": source, submit },
      el("div", { class: "oob-heading", tabindex: -1 },
        el("span", { class: "oob-title", id: `${id}-title` }, title),
        tags,
        question.beyond && tag("Beyond the exam", "oob-beyond")),
      stem,
      el("fieldset", { "aria-labelledby": `${id}-title`, "aria-describedby": id }, choices),
      inWords(stem, choices));
  }

  // The text equivalent of a question's pictures, for whoever can't see them or would sooner read.
  function inWords(stem, choices) {
    const entry = (name, svg) => svg && el("p", {}, el("b", {}, `${name}. `), svg.querySelector("desc").textContent);
    const entries = [
      ...[...stem.querySelectorAll("svg")].map((svg) => entry(svg.getAttribute("aria-label"), svg)),
      ...choices.map((choice, k) => entry(`Choice ${LETTERS[k]}`, choice.querySelector("svg"))),
    ].filter(Boolean);
    const summary = el("summary", {}, `The picture${entries.length > 1 ? "s" : ""} in words`);
    return entries.length > 0 && el("details", { class: "oob-words" }, summary, entries);
  }

  const chosen = (node) => (node.elements.choice.value === "" ? null : Number(node.elements.choice.value));
  const focus = (node) => oob.focus(node.querySelector(".oob-heading"), "start");

  function why(question, k) {
    return el("div", { class: "oob-why" },
      el("span", { class: "oob-letter" }, LETTERS[k]),
      el("div", {},
        question.mistakes[k] && el("p", {}, el("b", {}, "Mistake: "), `${question.mistakes[k]}.`),
        rich("div", question.why[k], { class: "oob-text" })));
  }

  // Lock the form, mark its choices, and return the explanation.
  function mark(node, question, choice) {
    const { answer } = question;
    const right = choice === answer;
    const labels = node.querySelectorAll(".oob-choice");
    node.querySelector("fieldset").disabled = true;
    function label(k, kind, text) {
      labels[k].classList.add(kind);
      labels[k].append(el("span", { class: "oob-mark" }, text));
    }
    label(answer, "oob-right", "✓ Answer");
    if (!right && choice !== null) label(choice, "oob-wrong", "✗ Yours");

    const verdict = right ? "Correct." : choice === null ? "Not answered." : "Not this time.";
    const others = [...LETTERS.keys()].filter((k) => k !== choice && k !== answer);
    const fold = (summary, open, ...content) =>
      el("details", { open, toggle: ({ target }) => typeset(target) }, el("summary", {}, summary), content);
    // A mock that was stored with one section for each question has no `reading`.
    const labelsToRead = question.reading?.[choice ?? answer] ?? [question.section];
    const links = labelsToRead.map(oob.bank.sectionLink).filter(Boolean);
    return el("div", { class: "oob-feedback" },
      el("p", { class: `oob-verdict ${right ? "oob-right" : "oob-wrong"}`, tabindex: -1 },
        `${verdict} The answer is ${LETTERS[answer]}.`),
      choice !== null && why(question, choice),
      fold("Worked solution", !right, rich("div", question.solution, { class: "oob-text" })),
      fold("Why the other choices are wrong", false, others.map((k) => why(question, k))),
      links.length > 0 && el("p", { class: "oob-note" }, "Read more in ", links.map((link, k) => [k > 0 && "; ", link])));
  }

  function reviewed(question, title, tags, choice) {
    const node = form(question, title, tags, choice);
    node.append(mark(node, question, choice));
    return node;
  }

  // A question that is marked at once, and counts towards progress. `attempt` is {question, choice, checked}, and
  // `keep` is called when it changes. `onward` is a button to follow the mark.
  function practice(attempt, title, tags, { keep, skip, onward }) {
    const { question } = attempt;
    const node = form(question, title, tags, attempt.choice);
    const prompt = el("span", { class: "oob-note", role: "status" });
    const actions = el("div", { class: "oob-actions" },
      el("button", { class: "oob-button oob-primary" }, "Check"), skip, prompt);
    node.append(actions);

    function explain() {
      const feedback = mark(node, question, attempt.choice);
      if (onward) feedback.append(el("div", { class: "oob-actions" }, onward));
      actions.replaceWith(feedback);
      return feedback;
    }
    if (attempt.checked) explain();
    node.addEventListener("change", () => {
      attempt.choice = chosen(node);
      keep();
      fill(prompt);
    });
    node.addEventListener("submit", () => {
      if (attempt.choice === null) return fill(prompt, "Choose an answer first.");
      oob.progress.record([{ ...attempt, at: Date.now() }]);
      attempt.checked = true;
      keep();
      const feedback = explain();
      typeset(feedback);
      oob.focus(feedback.firstChild, "center");
    });
    return node;
  }

  return { form, practice, reviewed, chosen, show, focus, tag, onPage };
})();
