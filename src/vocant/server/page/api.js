// Calls to the server, which ask for its key when it wants one.

const dialog = document.querySelector("#unlock");

export async function call(path, options = {}) {
  for (;;) {
    const key = sessionStorage.getItem("key");
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { ...options, headers }).catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
    });
    if (response.ok) return response;
    if (response.status === 401 && (await askForKey(key))) continue;
    const body = await response.json().catch(() => null);
    throw new Error(body?.error?.message ?? `The server answered ${response.status}.`);
  }
}

export async function* speechEvents(request, signal) {
  const response = await call("v1/audio/speech", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...request, stream_format: "sse" }),
    signal,
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let part; !(part = await reader.read()).done; ) {
    const frames = (pending + part.value).split("\n\n");
    pending = frames.pop();
    for (const frame of frames) {
      const event = JSON.parse(frame.slice("data:".length));
      if (event.type === "error") throw new Error(event.error.message);
      yield event;
    }
  }
}

async function askForKey(refused) {
  const form = dialog.querySelector("form");
  form.reset();
  form.querySelector(".problem").textContent = refused ? "That key is wrong." : "";
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue) sessionStorage.setItem("key", form.elements.key.value);
  return Boolean(dialog.returnValue);
}
