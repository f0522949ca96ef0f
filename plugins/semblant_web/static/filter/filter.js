// A filter, as the pairs of an address: folder=/photos&from.taken=2019-06&has.keywords=sea

import { lastName } from "../basics.js";

/** By the word before a field's name: its operator in `--where`, and how a chip says it. */
const TESTS = {
  from: [">=", "≥"],
  to: ["<=", "≤"],
  is: ["==", "is"],
  has: ["contains", "has"],
};
/** These find a picture in the grid. A search only keeps them, for the way back. */
const OF_THE_GRID = ["name", "selection"];

export function filterIn(parameters) {
  const isOurs = (key) => ["folder", "where", ...OF_THE_GRID].includes(key) || testIn(key);
  return [...parameters].filter(([key, value]) => value && isOurs(key));
}

export function valueIn(filter, key) {
  return filter.find((pair) => pair[0] === key)?.[1] ?? "";
}

/** The pairs that narrow a search too. */
export function conditionsIn(filter) {
  return filter.filter(([key]) => !OF_THE_GRID.includes(key));
}

/** As the routes take it. */
export function narrowingOf(filter) {
  const tests = filter.flatMap(([key, value]) => {
    const test = testIn(key);
    return test ? `\`${test.field}\` ${test.operator} '${value.replaceAll("'", "''")}'` : [];
  });
  const own = valueIn(filter, "where");
  const where = [...tests, own && tests.length ? `(${own})` : own].filter(Boolean).join(" and ");
  return { folder: valueIn(filter, "folder"), where };
}

export function described([key, value]) {
  if (key === "folder") return `In ${lastName(value)}`;
  if (key === "selection") return "A selection";
  const test = testIn(key);
  return test ? `${test.field} ${test.words} ${value}` : value;
}

function testIn(key) {
  const [, name, field] = key.match(/^(\w+)\.(.+)/) ?? [];
  if (!Object.hasOwn(TESTS, name)) return null;
  const [operator, words] = TESTS[name];
  return { field, operator, words };
}
