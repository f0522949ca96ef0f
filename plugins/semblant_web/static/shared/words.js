export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** A view's name without its settings, unless it takes them to tell it from one of `names`. */
export function shortName(name, names) {
  const short = (full) => full.replace(/\([^/]*\)/g, "");
  return names.some((other) => other !== name && short(other) === short(name)) ? name : short(name);
}

export function figure(value, digits = 2) {
  return value === null || value === undefined ? "–" : value.toFixed(digits).replace("-", "−");
}
