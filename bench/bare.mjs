// The least that a client can do: send each prompt, parse the reply and check one substring.
// Usage: node bare.mjs BASE_URL PROMPTS.jsonl CONCURRENCY SUBSTRING

import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";

const [baseUrl, file, concurrency, substring] = process.argv.slice(2);
const bodies = readFileSync(file, "utf8").trimEnd().split("\n").values();
const options = { method: "POST", agent: new Agent({ keepAlive: true }), headers: { "content-type": "application/json" } };

function post(body) {
  return new Promise((resolve, reject) => {
    const read = (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks)));
    };
    request(`${baseUrl}/chat/completions`, options, read).on("error", reject).end(body);
  });
}

async function work() {
  for (const body of bodies) {
    const reply = JSON.parse(await post(body));
    if (!reply.choices[0].message.content.includes(substring)) throw new Error("a reply lacks the substring");
  }
}

await Promise.all(Array.from({ length: Number(concurrency) }, work));
