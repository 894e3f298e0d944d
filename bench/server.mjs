// A Chat Completions server on loopback that gives one fixed answer. It prints its port.
// A call that accepts only text/event-stream gets it in ten pieces, as far apart as the latency.
// POST /reset/MILLISECONDS sets the latency, and returns and clears the counts.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const answer = readFileSync(new URL("answer.txt", import.meta.url), "utf8").trim();
const tokens = (bytes) => Math.ceil(bytes / 4);
const choices = [{ index: 0, message: { role: "assistant", content: answer }, finish_reason: "stop" }];
const pieces = answer.match(/[^]{1,140}/g);
const noCounts = () => ({ calls: 0, request_bytes: 0, most_at_once: 0 });

let counts = noCounts();
let latency = 0;
let inFlight = 0;

function send(response, value) {
  const body = JSON.stringify(value);
  response.writeHead(200, { "content-type": "application/json", "content-length": Buffer.byteLength(body) });
  response.end(body);
}

async function stream(response, { choices, usage, ...reply }) {
  const event = (fields) => `data: ${JSON.stringify({ ...reply, object: "chat.completion.chunk", ...fields })}\n\n`;
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const content of pieces) {
    response.write(event({ choices: [{ index: 0, delta: { content } }] }));
    if (latency) await sleep(latency);
  }
  response.end(event({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage }) + "data: [DONE]\n\n");
}

function complete(response, bytes) {
  const [input, output] = [tokens(bytes), tokens(answer.length)];
  inFlight -= 1;
  counts.calls += 1;
  counts.request_bytes += bytes;
  const deliver = response.req.headers.accept === "text/event-stream" ? stream : send;
  deliver(response, {
    id: `chatcmpl-${counts.calls}`,
    object: "chat.completion",
    created: 1790000000,
    model: "mock",
    choices,
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  });
}

const server = createServer((request, response) => {
  if (request.url.startsWith("/reset/")) {
    send(response, counts);
    counts = noCounts();
    latency = Number(request.url.slice("/reset/".length));
  } else if (request.url === "/v1/chat/completions") {
    let bytes = 0;
    inFlight += 1;
    counts.most_at_once = Math.max(counts.most_at_once, inFlight);
    request.on("data", (chunk) => (bytes += chunk.length));
    request.on("end", () => (latency ? setTimeout(complete, latency, response, bytes) : complete(response, bytes)));
  } else {
    response.writeHead(404).end();
  }
});
server.keepAliveTimeout = 600_000;
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
