const KEPT_FOR_SAVING = 60_000;

/** What the server said was wrong. The status is 0 if it did not answer. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Calls a JSON route. A `body` that is a file is sent as it is. */
export async function api(method, path, options) {
  return valueOf(await call(method, path, options));
}

/** Saves what a route gives, as a file with the name that it suggests. */
export async function download(method, path, options) {
  const { headers, content } = await call(method, path, options);
  const name = decodeURIComponent(headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_FOR_SAVING);
}

async function call(method, path, { query, body, signal } = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  let response, content;
  try {
    response = await fetch(`/api${path}${query ? `?${new URLSearchParams(query)}` : ""}`, {
      method,
      signal,
      headers: isJson ? { "Content-Type": "application/json" } : {},
      body: isJson ? JSON.stringify(body) : body,
    });
    content = await response.arrayBuffer();
  } catch (error) {
    if (isAbandoned(error)) throw error;
    throw new ApiError("the server does not answer; check that it is running", 0);
  }
  const reply = { headers: response.headers, content };
  if (response.ok) return reply;
  const unexplained = `the server failed with status ${response.status}; see what it printed`;
  throw new ApiError(valueOf(reply)?.detail ?? unexplained, response.status);
}

function valueOf({ headers, content }) {
  const isJson = headers.get("Content-Type")?.includes("json") && content.byteLength > 0;
  return isJson && JSON.parse(new TextDecoder().decode(content));
}

/** Whether a request was given up because its screen was left. */
export const isAbandoned = (error) => error.name === "AbortError";

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
