// The student's notebook in IndexedDB. JupyterLite keeps its own files in memory, so that no failure of storage can stop
// it or raise its dialogs. Earlier sites let it save the work, so these names, and the record's form, are its own.
const DATABASE = `JupyterLite Storage - ${new URL("..", import.meta.url).pathname}`;
const STORE = "files";

function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function connect(version) {
  const request = indexedDB.open(DATABASE, version);
  request.onupgradeneeded = () => request.result.objectStoreNames.contains(STORE) || request.result.createObjectStore(STORE);
  const database = await resultOf(request);
  if (database.objectStoreNames.contains(STORE)) return database;
  database.close();
  return connect(database.version + 1);
}

/** Resolves to what `act` returns, once it is stored. Each has a new connection, since a browser may drop an old one. */
async function transact(mode, act) {
  const database = await connect();
  try {
    const transaction = database.transaction(STORE, mode);
    const stored = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [result] = await Promise.all([act(transaction.objectStore(STORE)), stored]);
    return result;
  } finally {
    database.close();
  }
}

/** The stored notebook, or undefined. */
export function read(path) {
  return transact("readonly", async (files) => (await resultOf(files.get(path)))?.content);
}

/** Store `content` in place of `expected`. Resolves to false, and changes nothing, if something else is there. */
export function replace(path, expected, content) {
  return transact("readwrite", async (files) => {
    const record = await resultOf(files.get(path));
    if (record && JSON.stringify(record.content) !== JSON.stringify(expected)) return false;
    files.put({ ...record, path, type: "notebook", format: "json", content }, path);
    return true;
  });
}
