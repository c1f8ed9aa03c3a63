// What every page needs beyond the theme: cues on things that scroll, and links that work from disk and on a phone.
(() => {
  const FROM_DISK = location.protocol === "file:";

  function scrollerOf(content, article) {
    for (let box = content; box !== article; box = box.parentElement) {
      if (box.scrollWidth > box.clientWidth + 1 && /auto|scroll/.test(getComputedStyle(box).overflowX)) return box;
    }
    return null;
  }

  /** A formula in a sentence can't wrap. One that is wider than its paragraph gets a line of its own, to scroll in. */
  function isWiderThanItsLine(formula) {
    let line = formula.parentElement;
    while (getComputedStyle(line).display.startsWith("inline")) line = line.parentElement;
    const { paddingLeft, paddingRight } = getComputedStyle(line);
    const room = line.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
    return formula.firstElementChild.offsetWidth > room + 1;
  }

  function showSides(box) {
    const sides = [];
    if (box.scrollLeft > 1) sides.push("left");
    if (box.scrollLeft + box.clientWidth < box.scrollWidth - 1) sides.push("right");
    box.dataset.more = sides.join(" ");
  }

  function markScrollers(article) {
    const formulas = [...article.querySelectorAll("mjx-container:not([display])")];
    const wide = formulas.map(isWiderThanItsLine);
    for (const [place, formula] of formulas.entries()) formula.classList.toggle("oob-wide", wide[place]);

    const contents = [...article.querySelectorAll("mjx-container, table, pre")];
    const scrollers = new Set(contents.map((content) => scrollerOf(content, article)).filter(Boolean));
    for (const box of article.querySelectorAll("[data-more]")) if (!scrollers.has(box)) delete box.dataset.more;
    for (const box of scrollers) {
      showSides(box);
      box.tabIndex = 0;
    }
  }

  function watchScrollers(article) {
    let frame;
    const soon = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => markScrollers(article));
    };
    new ResizeObserver(soon).observe(article);
    new MutationObserver(soon).observe(article, { childList: true, subtree: true });
    document.fonts.addEventListener("loadingdone", soon);
    article.addEventListener("scroll", ({ target }) => "more" in target.dataset && showSides(target), true);
  }

  /** From disk, `download` is ignored and `fetch` is refused. So the notebook also comes as a script. */
  function saveFromDisk(link) {
    const script = Object.assign(document.createElement("script"), { src: `${link.href}.js` });
    script.deliver = (text) => {
      const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      const download = decodeURIComponent(link.pathname.split("/").pop());
      Object.assign(document.createElement("a"), { href, download }).click();
    };
    document.head.append(script);
  }

  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href]");
    link?.closest("dialog[id$=sidebar-modal]")?.close();
    if (FROM_DISK && link?.matches(".oob-notebook")) {
      event.preventDefault();
      saveFromDisk(link);
    }
  });

  /** sphinx-togglebutton throws, or opens the wrong box, at a click on anything inside a heading but its own button. */
  function clickInFoldedHeading(event) {
    const heading = event.target.closest?.(".admonition.toggle > .admonition-title");
    if (!heading || event.target === heading) return;
    event.stopPropagation();
    if (!event.target.closest("a[href]")) heading.click();
  }

  addEventListener("click", clickInFoldedHeading, true);
  document.documentElement.classList.toggle("oob-from-disk", FROM_DISK);
  addEventListener("DOMContentLoaded", () => document.querySelectorAll("article.bd-article").forEach(watchScrollers));
})();
