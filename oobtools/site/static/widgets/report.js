// The reader's progress by topic and their commonest mistakes, with export, import and reset.
"use strict";

oob.widget("report", (parts) => {
  const { el, fill, figure, count, bank, progress } = oob;
  const MISTAKES = 5;
  const topics = [...new Set(bank.index.families.map(({ topic }) => topic))];
  const named = new Map(bank.index.mistakes.map((mistake) => [mistake.name, mistake]));
  const score = (answers) => answers.filter(({ right }) => right).length;

  function topicRow(topic) {
    const { latest, total } = oob.tally(bank.index.families.filter((family) => family.topic === topic));
    const practise = () => document.dispatchEvent(new CustomEvent("oob-practise", { detail: topic }));
    return el("tr", {},
      el("th", { scope: "row" }, el("button", { type: "button", class: "oob-link", click: practise }, topic)),
      el("td", {}, latest),
      el("td", {}, total));
  }

  function commonest(answers) {
    const times = new Map();
    for (const { mistake } of answers) if (mistake) times.set(mistake, (times.get(mistake) ?? 0) + 1);
    return [...times].sort((a, b) => b[1] - a[1]).slice(0, MISTAKES);
  }

  function mistakeItem([name, times]) {
    const { hint, section } = named.get(name) ?? {}; // a mistake that no question offers any longer still counts
    return el("li", {},
      el("b", {}, name[0].toUpperCase() + name.slice(1)), " ", el("span", { class: "oob-tag" }, count(times, "time")),
      hint && el("p", {}, hint, " ", bank.sectionLink(section)));
  }

  progress.store.watch(() => {
    const answers = progress.answers();
    const waiting = oob.schedule.missed(bank.index.families).length;
    fill(parts.totals,
      figure(answers.length.toLocaleString("en"), "answered"),
      figure(answers.length ? `${Math.round((100 * score(answers)) / answers.length)}%` : "–", "right"),
      figure(waiting, "to revisit"));
    fill(parts.topics, topics.map(topicRow));
    const mistakes = commonest(answers);
    fill(parts.mistakes, mistakes.length
      ? el("ol", { class: "oob-mistakes" }, mistakes.map(mistakeItem))
      : el("p", { class: "oob-note" }, "None so far. A wrong choice that comes from a known mistake is counted here."));
  });

  parts.export.onclick = () => {
    oob.sitting.finishIfLate();
    const href = URL.createObjectURL(progress.exportFile());
    el("a", { href, download: "oob-progress.json" }).click();
    fill(parts.status, `Exported ${count(progress.answers().length, "answer")}.`);
  };

  parts.import.onclick = () => parts.file.click();
  parts.file.onchange = async () => {
    const [file] = parts.file.files;
    try {
      const added = count(await progress.importFile(file), "new answer");
      const fault = oob.Store.NOTICES[progress.store.fault];
      fill(parts.status, fault ? `${file.name} has ${added}, but nothing was saved. ${fault}` : `Imported ${added}.`);
    } catch (error) {
      const reason = error instanceof oob.Unreadable ? error.message : "it can’t be opened";
      fill(parts.status, `${file.name} wasn’t imported: ${reason}. Your progress is unchanged.`);
    }
    parts.file.value = "";
  };

  parts.reset.onclick = () => {
    oob.sitting.finishIfLate();
    const sitting = oob.sitting.store.read();
    const mock = sitting ? `, with ${sitting.finished ? "your last mock" : "the mock that you are sitting"}` : "";
    if (!confirm(`Erase all your progress in this browser${mock}? Export your answers first if you may want them back.`)) return;
    // The mock goes first, or it could run out and record its answers afterwards.
    for (const { store } of [oob.sitting, oob.ideas, progress]) store.clear();
    oob.Store.forgetPages();
    document.dispatchEvent(new Event("oob-reset"));
    fill(parts.status, oob.Store.NOTICES[progress.store.fault] ?? "Your progress has been erased.");
  };
});
