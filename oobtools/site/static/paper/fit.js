// Paper can't scroll, so whatever is wider than its column is scaled down until it fits.
"use strict";

// biome-ignore lint/correctness/noUnusedVariables: the printer calls it
async function fitToPage() {
  await MathJax.startup.promise;
  document.body.getBoundingClientRect(); // a font starts to load only once the layout needs it
  await document.fonts.ready;

  function excess(node) {
    let column = node.parentElement;
    while (getComputedStyle(column).display === "inline") column = column.parentElement;
    const room = column.clientWidth - parseFloat(getComputedStyle(column).paddingLeft) -
      parseFloat(getComputedStyle(column).paddingRight);
    return node.getBoundingClientRect().width / room;
  }
  // Measure everything before changing anything, or each change would lay the whole book out again.
  const measured = [...document.querySelectorAll("table, mjx-math")].map((node) => {
    const box = node.closest("mjx-container[display]") ?? node;
    return [node, box === node ? excess(node) : node.scrollWidth / box.clientWidth];
  });
  for (const [node, ratio] of measured) if (ratio > 1.005) node.style.zoom = 0.98 / ratio;
}
