// Choosing the points that get a picture or a name, so that none covers another.

/**
 * Gives those that have room, from the indices in sight and every point's place on the screen.
 * Those that had a label `before` come first, so that nothing flickers as the map moves.
 */
export function labelled(inSight, before, { left, top }, camera, [width, height]) {
  // A cell is a label's size, so it holds one at most, and only the eight around it can clash.
  const columns = Math.ceil(camera.width / width) + 5;
  const cells = new Int32Array(columns * (Math.ceil(camera.height / height) + 5)).fill(-1);
  const around = [-1, 0, 1].flatMap((row) => [-1, 0, 1].map((column) => row * columns + column));
  const found = [];

  function offer(index) {
    const [x, y] = [left[index], top[index]];
    if (x < -width || y < -height || x > camera.width + width || y > camera.height + height) return;
    const cell = Math.floor(y / height + 2) * columns + Math.floor(x / width + 2);
    if (cells[cell] >= 0) return;
    for (let n = 0; n < around.length; n++) {
      const other = cells[cell + around[n]];
      if (other >= 0 && Math.abs(left[other] - x) < width && Math.abs(top[other] - y) < height)
        return;
    }
    cells[cell] = index;
    found.push(index);
  }

  for (const indices of [before, inSight])
    for (let n = 0; n < indices.length; n++) offer(indices[n]);
  return found;
}
