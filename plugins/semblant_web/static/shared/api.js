/** What the server said was wrong. The status is 0 if it did not answer. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Calls a JSON route. A `body` that is a file is sent as it is. */
export async function api(method, path, { query, body, signal } = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  let response, text;
  try {
    response = await fetch(`/api${path}${query ? `?${new URLSearchParams(query)}` : ""}`, {
      method,
      signal,
      headers: isJson ? { "Content-Type": "application/json" } : {},
      body: isJson ? JSON.stringify(body) : body,
    });
    text = await response.text();
  } catch (error) {
    if (isAbandoned(error)) throw error;
    throw new ApiError("the server does not answer; check that it is running", 0);
  }
  const value = response.headers.get("Content-Type")?.includes("json") && text && JSON.parse(text);
  if (response.ok) return value;
  const unexplained = `the server failed with status ${response.status}; see what it printed`;
  throw new ApiError(value?.detail ?? unexplained, response.status);
}

/** Whether a request was given up because its screen was left. */
export const isAbandoned = (error) => error.name === "AbortError";

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
