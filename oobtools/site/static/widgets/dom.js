// The widgets are classic scripts that share the name `oob`, since modules don't load from file://.
"use strict";

const oob = {
  // Strings among the children become text, never markup.
  el(tag, attributes = {}, ...children) {
    const node = tag.startsWith("svg:")
      ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
      : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") node.addEventListener(name, value);
      else if (value !== false) node.setAttribute(name, value === true ? "" : value);
    }
    return oob.fill(node, children);
  },

  // Arrays are flattened, and `false` and `null` are left out, so a child can be conditional.
  fill(node, ...children) {
    node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
    return node;
  },

  button(label, click, kind = "", attributes = {}) {
    return oob.el("button", { type: "button", class: `oob-button ${kind}`, click, ...attributes }, label);
  },

  figure(value, label) {
    return oob.el("p", { class: "oob-panel" }, oob.el("b", { class: "oob-figure" }, value), " ", label);
  },

  // Start each widget of one kind. Its template names the parts that the script needs with data-part.
  widget(kind, start) {
    for (const root of document.querySelectorAll(`.oob-${kind}`)) {
      const parts = [...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
      root.hidden = false;
      start(Object.fromEntries(parts), root);
    }
  },

  // Move the keyboard to `node`, and bring it into view.
  focus(node, block = "nearest") {
    node.focus({ preventScroll: true });
    node.scrollIntoView({ block, behavior: "instant" });
  },

  count: (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`,
  sum: (numbers) => numbers.reduce((total, number) => total + number, 0),
  below: (n) => Math.floor(Math.random() * n),
};

// A double click or a double tap is one action. The second would press the button again, or whatever took its place,
// so for a moment a small shield lies under the pointer.
document.addEventListener("click", ({ target, detail, clientX, clientY }) => {
  const DOUBLE_CLICK = 500; // milliseconds
  if (!detail || !target.closest(".oob-widget :is(button, .oob-pressable)")) return;
  const shield = oob.el("div", {
    class: "oob-shield",
    style: `left: ${clientX}px; top: ${clientY}px`,
    mousedown: (event) => event.preventDefault(), // or it would take the focus, and select text
  });
  document.body.append(shield);
  setTimeout(() => shield.remove(), DOUBLE_CLICK);
}, { capture: true });
