// Requests to the server, and what the page shares: who is in the class, and each question's rubric.

export const { desk, xsrf } = document.documentElement.dataset;

export const known = { students: new Map(), rubrics: new Map(), numbers: new Map(), warning: "" };

const NO_MESSAGE = {
  0: "The server doesn't answer. Run `oobtools mark` again, on the same port.",
  403: "The server has been restarted. Open the address that it printed in another tab.",
};

/** `status` is 0 if there was no answer, and 409 if someone else got there first. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message ?? NO_MESSAGE[status] ?? `The server failed with status ${status}. Its terminal says why.`);
    this.status = status;
  }
}

async function request(address, options) {
  const headers = { "X-XSRFToken": xsrf, "X-Desk": desk, "Content-Type": "application/json" };
  const response = await fetch(`api/${address}`, { ...options, headers, signal: AbortSignal.timeout(60_000) })
    .catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok || !reply) throw new Refusal(response?.ok ? 0 : (response?.status ?? 0), reply?.message);
  known.warning = reply.warning;
  if (reply.standing) Object.assign(known.students.get(reply.standing.id) ?? {}, reply.standing);
  return reply;
}

export const get = (name, query = {}) => request(`${name}?${new URLSearchParams(query)}`);
export const put = (name, body) => request(name, { method: "PUT", body: JSON.stringify(body) });

/** An element with these properties and children. Text stays text. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
export const points = (number) => String(Math.round(number * 1e4) / 1e4);
export const signed = (number) => (number > 0 ? "+" : "") + points(number).replace("-", "−");
