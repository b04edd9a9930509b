// Requests to the server. Addresses are relative, so the page also works under a path prefix.

const PATIENCE_MS = 90_000; // By default, a hint may wait for 40 s and run as long.

/** Resolves to the answer, or throws an error whose `code` is the server's, or "offline". */
export async function request(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`api/v1/${path}`, {
      method,
      headers: body ? { "content-type": "application/json" } : {},
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout?.(PATIENCE_MS),
    });
    answer = response.status === 204 ? null : await response.json();
  } catch (cause) {
    throw Object.assign(new Error("the server cannot be reached", { cause }), { code: "offline" });
  }
  if (response.ok) return answer;
  throw Object.assign(new Error(answer?.error?.message), { code: answer?.error?.code ?? "offline" });
}

export const recordAddress = (table) => `api/v1/tables/${table.id}/record`;
