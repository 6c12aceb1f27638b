// Plays lists of draws through exported rules, and prints all that each episode says on the way.
// Standard input has {module, hasValues, walks}, where a walk is a list of [outcome, option].

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { module, hasValues, walks } = JSON.parse(readFileSync(0, "utf8"));
const episode = (await import(pathToFileURL(module))).start();

function seen(error = null) {
  const { n, last, nextOption, nextBatch, decision } = episode;
  let values;
  try {
    values = hasValues ? episode.actionValues : null;
  } catch ({ message }) {
    values = message;
  }
  return { error, n, last, stops: episode.shouldStop(), nextOption, nextBatch, decision, values };
}

function after([outcome, option]) {
  try {
    episode.observe(outcome, option);
  } catch (error) {
    return seen(`${error.name}: ${error.message}`);
  }
  return seen();
}

console.log(JSON.stringify(walks.map((walk) => (episode.reset(), [seen(), ...walk.map(after)]))));
