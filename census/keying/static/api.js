// Requests to the server. A request that gets no answer is repeated until it does.

const RETRY_MS = 700;

export const element = (id) => document.getElementById(id);

export function say(text) {
  element("message").textContent = text;
}

export async function request(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  for (let tries = 0; ; tries++) {
    let response, answer;
    try {
      response = await fetch(path, options);
      answer = await response.json();
    } catch {
      say("The server does not answer. Nothing is lost; trying again…");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      continue;
    }
    if (tries) say("");
    if (!response.ok) throw new Error(answer.error);
    return answer;
  }
}
