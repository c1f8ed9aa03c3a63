// The practice page: one question after another, from the reader's topics or from what a link asked for.
// A link's request lives in the address and nowhere else, so it leaves the saved topics alone.
"use strict";

oob.widget("drill", (parts) => {
  const { el, fill, button, count, bank, schedule, question } = oob;
  const { families } = bank.index;
  const topics = [...new Set(families.map(({ topic }) => topic))];
  // The topics left out are what is stored, so that a topic new to the book starts ticked.
  const settings = new oob.Store("topics", 1, ({ without, beyond }) => {
    if (!Array.isArray(without) || typeof beyond !== "boolean") throw new oob.Unreadable();
    return { without, beyond };
  });
  const boxes = topics.map((topic) => el("input", { type: "checkbox", value: topic }));
  const onExam = (topic) => families.some((family) => family.topic === topic && !family.beyond);
  const onPage = question.onPage();
  const kept = onPage.read();
  // `turn` is what the schedule said of the question on show.
  let { attempts: [attempt] = [], number = 1, turn = {} } = (kept?.search ?? "") === location.search ? (kept ?? {}) : {};
  let loads = 0;

  // Whoever picks a topic that is wholly beyond the exam has asked for such questions.
  const ofTopic = (topic) =>
    families.filter((family) => family.topic === topic && (!family.beyond || parts.beyond.checked || !onExam(topic)));
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const requested = () => oob.request(new URLSearchParams(location.search), ofTopic);

  function setRequest(query) {
    const search = String(new URLSearchParams(query));
    history.replaceState(null, "", location.pathname + (search && `?${search}`));
  }

  function describe() {
    const request = requested();
    const size = oob.sum(ticked().flatMap(ofTopic).map((family) => family.size));
    fill(parts.chosen, `${ticked().length} of ${topics.length}, with ${count(size, "question")}`);
    parts.own.hidden = Boolean(request);
    fill(parts.request, request && [
      request.missed
        ? `From your mock: ${count(request.families.length, "kind")} of question left to get right. `
        : `You are practising ${request.what}. `,
      el("button", { type: "button", class: "oob-link", click: () => switchTo({}) }, "Go back to my topics"),
    ]);
  }

  function keep() {
    onPage.update(() => ({ attempts: [attempt], number, turn, search: location.search }));
  }

  // A kind that was missed in a mock leaves the list when it is answered rightly.
  function strikeOff() {
    const request = requested();
    if (!request?.missed || !attempt.checked || attempt.choice !== attempt.question.answer) return;
    const missed = request.families.map(({ name }) => name).filter((name) => name !== attempt.question.family);
    setRequest(missed.length ? { missed } : {});
    describe();
    if (!missed.length) fill(parts.request, "From your mock: none left to get right. Your own topics come next.");
  }

  function show() {
    const tags = [question.tag(attempt.question.topic), turn.returned && question.tag("Missed last time", "oob-again")];
    question.show(parts.question, question.practice(attempt, `Question ${number}`, tags, {
      keep() {
        strikeOff();
        keep();
      },
      skip: button("Skip", () => ask(true)),
      onward: button("Next question", () => ask(true), "oob-primary"),
    }));
    keep();
  }

  function nextTurn() {
    const request = requested();
    if (!request) return schedule.next(ticked().flatMap(ofTopic), schedule.shares("syllabus"), turn);
    if (!request.missed) return schedule.next(request.families, request.shares, turn);
    // The list goes round. If the last kind has just left it, the next has taken its place.
    const stayed = request.families.some(({ name }) => name === turn.name);
    const index = ((turn.index ?? 0) + stayed) % request.families.length;
    return { name: request.families[index].name, returned: true, index };
  }

  function ask(moveFocus) {
    const [next, load] = [nextTurn(), ++loads];
    onPage.clear();
    describe();
    if (!next) return question.show(parts.question, el("p", { class: "oob-notice", role: "status" }, "Choose a topic."));
    bank.orRetry(parts.question, async () => {
      const drawn = await bank.question(families.find(({ name }) => name === next.name), [attempt?.question.id]);
      if (load !== loads) return; // the topics changed while it loaded
      if (attempt?.checked) number += 1;
      [attempt, turn] = [{ question: drawn, choice: null }, next];
      show();
      if (moveFocus) question.focus(parts.question);
    });
  }

  function switchTo(query) {
    setRequest(query);
    ask(true);
  }

  function saveAndAsk() {
    const without = topics.filter((topic) => !ticked().includes(topic));
    settings.update(() => ({ without, beyond: parts.beyond.checked }));
    ask(false);
  }

  function tickAll(checked) {
    for (const box of boxes) box.checked = checked;
    saveAndAsk();
  }

  const { without, beyond } = settings.read() ?? { without: topics.filter((t) => !onExam(t)), beyond: false };
  for (const box of boxes) box.checked = !without.includes(box.value);
  parts.beyond.checked = beyond;
  fill(parts.topics, boxes.map((box) => {
    const tag = !onExam(box.value) && question.tag("Beyond the exam", "oob-beyond");
    return el("label", {}, box, el("span", {}, box.value, " ", tag));
  }));
  parts.chooser.onchange = saveAndAsk;
  parts.all.onclick = () => tickAll(true);
  parts.none.onclick = () => tickAll(false);
  parts.oob.onclick = () => switchTo({ oob: "" });
  parts.oob.hidden = !oob.request(new URLSearchParams("oob"), ofTopic);
  document.addEventListener("oob-practise", ({ detail }) => switchTo({ topic: detail }));
  document.addEventListener("oob-reset", () => {
    [attempt, number, turn] = [undefined, 1, {}];
    if (requested()?.missed) setRequest({});
    fill(parts.question);
    ask(false);
  });
  oob.progress.store.warnIn(parts.notice);

  if (attempt) {
    describe();
    show();
  } else {
    ask(false);
  }
});
