// One tab at a time has a notebook: the latest to open it, unless an earlier one holds work that it couldn't save.
// If a message goes astray, storage.js still lets no tab overwrite another's work.

function channelFor(notebook) {
  try {
    return new BroadcastChannel(`oobtools ${notebook}`);
  } catch {
    return null; // A browser that blocks storage may block this too.
  }
}

/**
 * Resolves when this tab must give the notebook up: to "elsewhere" if a later tab has it, or to "unsaved" if an earlier
 * one keeps it. `letGo` tries to save, and resolves to whether nothing would be lost.
 */
export function displaced(notebook, letGo) {
  const channel = channelFor(notebook);
  const opened = Date.now() + Math.random(); // Of two tabs that open at once, one must be the later.
  return new Promise((resolve) => {
    if (!channel) return;
    channel.onmessage = async ({ data }) => {
      const later = data.opened > opened;
      if (!later && data.refused !== opened) return;
      if (await letGo()) {
        channel.onmessage = null;
        resolve(later ? "elsewhere" : "unsaved");
      } else if (later) {
        channel.postMessage({ refused: data.opened });
      }
    };
    channel.postMessage({ opened });
  });
}
