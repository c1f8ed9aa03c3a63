// Takes the place of Sphinx's script of this name on search.html. site/search.py writes the index.
// biome-ignore lint/correctness/noUnusedVariables: the index calls it
const Search = (() => {
  const STOP_WORDS = new Set("a an and are by do does for how i in is of on or the to what when why with".split(" "));
  const EXCERPT = 220;
  const MOST_RESULTS = 40;
  const START = "(?<![\\p{L}\\p{N}])";
  const NUMBER = /(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)%?/.source;
  const FRACTION = /(?:\d+|\p{L})\/(?:\d+|\p{L})(?![\p{L}\p{N}]|\.\d)/u.source;
  const TERM = new RegExp(`${FRACTION}|${NUMBER}(?![\\p{L}\\p{N}])|[%\\p{L}\\p{N}_]+`, "gu");
  let entries = [];

  const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const amount = (number) => parseFloat(number.replaceAll(",", "")) / (number.endsWith("%") ? 100 : 1);

  /** A pattern for each number in the book that this one may stand for: 63.2, 63% and .632 all find 0.6321. */
  function sameNumber(typed) {
    const decimals = typed.match(/\.(\d+)/)?.[1].length ?? 0;
    const rounded = /[.%]/.test(typed) && /[1-9]\.?\d/.test(typed);
    const slack = rounded ? 0.5 / 10 ** decimals : 1e-9;
    const figure = amount(typed.replace("%", ""));
    const mayBePercent = decimals > 0 && figure > 1;
    const scales = typed.endsWith("%") ? [100] : mayBePercent ? [1, 100] : [1];
    const inBook = new Set(entries.flatMap((entry) => entry.text.match(new RegExp(NUMBER, "g")) ?? []));
    const same = [...inBook].filter((it) => scales.some((scale) => Math.abs(amount(it) * scale - figure) < slack));
    return `(?<!\\d[.,])(?:${[...same, typed].map(escaped).join("|")})(?![.,]?\\d)`;
  }

  /** A pattern for a fraction. The book may write 1/e as a power. */
  function sameFraction(typed) {
    const [above, below] = typed.split("/");
    const power = above === "1" ? `|${below}\\^-1` : "";
    return `(?:${above} ?/ ?${below}${power})(?![\\p{L}\\p{N}])`;
  }

  /** A pattern for a word, with any ending, in British or American spelling, and with or without a hyphen. */
  function spelling(word) {
    if (word.includes("/")) return sameFraction(word);
    if (new RegExp(`^${NUMBER}$`).test(word)) return sameNumber(word);
    if (!/^\p{L}{4,}$/u.test(word)) return escaped(word) + (/^\p{L}+$/u.test(word) ? "s?(?!\\p{L})" : "");
    const stem = word.replace(/(?<=.{4})(ing|ed|ies|es|e|s|y)$/, "").replace(/(?<=.{3})our/, "or");
    const letters = [...stem].map((letter) => ({ s: "[sz]", z: "[sz]", o: "ou?" })[letter] ?? letter);
    return `${letters.join("-?")}\\p{L}*`;
  }

  /** Patterns for each term of a query, and for the whole of it as a phrase. */
  function patternsFor(query) {
    const plain = query.toLowerCase().replace(/\bexp\(/g, "e^(").replace(/(?<=\d) ?(%|per ?cent)(?!\p{L})/gu, "%");
    const words = plain.replace(/\b(\w)\^[({]?[-−]1\b/g, "1/$1").match(TERM) ?? [];
    const spellings = words.map(spelling);
    const terms = spellings.filter((_, place) => !STOP_WORDS.has(words[place]));
    const compiled = (pattern) => new RegExp(START + pattern, "giu");
    return {
      terms: (terms.length ? terms : spellings).map(compiled),
      phrase: compiled(spellings.join("[\\s\\p{Pd}]*")),
    };
  }

  const count = (pattern, text) => text.match(pattern)?.length ?? 0;

  /** A heading counts for most. Repeats in the text count for less and less, and for less in a long section. */
  function weight(pattern, entry) {
    const repeats = count(pattern, entry.text);
    const inText = (3 * repeats) / (repeats + 1.5 + entry.text.length / 2500);
    return inText + (count(pattern, entry.heading) ? 3 : 0);
  }

  function ranked({ terms, phrase }) {
    const holds = (term, entry) => count(term, `${entry.heading} ${entry.text}`) > 0;
    const rarity = terms.map((term) => Math.log(1 + entries.length / (1 + entries.filter((it) => holds(term, it)).length)));
    const whole = rarity.reduce((sum, value) => sum + value, 0);
    const scored = entries.map((entry) => ({
      entry,
      matched: count(phrase, `${entry.heading} ${entry.text}`) ? terms.length : terms.filter((it) => holds(it, entry)).length,
      score: terms.reduce((sum, term, place) => sum + rarity[place] * weight(term, entry), 2 * whole * weight(phrase, entry)),
    }));
    const most = Math.max(1, ...scored.map((it) => it.matched));
    const best = scored.filter((it) => it.matched === most).sort((one, other) => other.score - one.score);
    return { found: best.map((it) => it.entry), complete: most === terms.length };
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function excerpt(text, { terms, phrase }) {
    const patterns = [phrase, ...terms];
    const first = patterns.map((pattern) => text.search(pattern)).find((place) => place >= 0) ?? 0;
    const start = first > EXCERPT / 3 ? text.indexOf(" ", first - EXCERPT / 3) + 1 : 0;
    const from = Math.min(start, first);
    const end = text.indexOf(" ", from + EXCERPT);
    const shown = (from ? "… " : "") + (end < 0 ? text.slice(from) : `${text.slice(from, end)} …`);
    const pieces = shown.split(new RegExp(`(${patterns.map((it) => it.source).join("|")})`, "iu"));
    return pieces.map((piece, place) => (place % 2 ? element("span", { className: "highlighted" }, piece) : piece));
  }

  function result(entry, patterns) {
    const link = element("a", { href: entry.url }, entry.heading);
    const page = element("span", { className: "oob-in-page" }, entry.heading === entry.page ? "" : entry.page);
    return element("li", {}, link, " ", page, element("p", { className: "context" }, ...excerpt(entry.text, patterns)));
  }

  function performSearch(query) {
    const patterns = patternsFor(query);
    const { found, complete } = ranked(patterns);
    let summary = found.length === 1 ? "One section matches." : `${found.length} sections match.`;
    if (!complete) summary = "No section has all of those words. These have some of them.";
    if (!found.length) summary = "Nothing matches. Try fewer words, or other ones.";
    if (found.length > MOST_RESULTS) summary += ` The best ${MOST_RESULTS} are shown.`;
    const list = element("ul", { className: "search" }, ...found.slice(0, MOST_RESULTS).map((it) => result(it, patterns)));
    document.getElementById("search-results").replaceChildren(element("p", { role: "status" }, summary), list);
  }

  addEventListener("DOMContentLoaded", () => {
    const query = new URLSearchParams(location.search).get("q")?.trim();
    if (!query) return;
    for (const input of document.querySelectorAll("input[name=q]")) input.value = query;
    performSearch(query);
  });

  return { performSearch, setIndex: (index) => (entries = index) };
})();
