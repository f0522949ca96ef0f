export const inFull = (count) => count.toLocaleString("en");

export function counted(count, noun, plural = `${noun}s`) {
  return `${inFull(count)} ${count === 1 ? noun : plural}`;
}

/** A view's name without its settings, unless it takes them to tell it from one of `names`. */
export function shortName(name, names) {
  const short = (full) => full.replace(/\([^/]*\)/g, "");
  return names.some((other) => other !== name && short(other) === short(name)) ? name : short(name);
}

export function figure(value, digits = 2) {
  if (value === null || value === undefined) return "–";
  const text = value.toFixed(digits);
  return text.replace("-", Number(text) ? "−" : "");
}

export function inBytes(count) {
  const power = Math.min(3, Math.floor(Math.log10(count || 1) / 3));
  return power
    ? `${Number((count / 1000 ** power).toPrecision(3))} ${"kMG"[power - 1]}B`
    : `${count}`;
}

/** The last name in a path, on any system. */
export const lastName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;
