"use strict";
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

// A map that can be moved, zoomed and tapped. It knows features, which are numbered, and no rows.
function mapCanvas(view, data, nameOf, onTap) {
  const [POINT, LINE, SHELL, HOLE] = [0, 1, 2, 3];
  const REACH = 22; // pixels: half a fingertip
  const CONTROLS = 44; // pixels along the bottom, which the scale and the buttons cover
  const SETTLE = 120; // milliseconds of rest, after which a moved map is drawn afresh
  const MAX_NAMED = 2500; // with more paths in sight, names would only hide them
  const canvas = view.querySelector("canvas"), onScreen = canvas.getContext("2d");
  const drawn = document.createElement("canvas"), context = drawn.getContext("2d");

  const xy = Float64Array.from(data.steps);
  for (let i = 2; i < xy.length; i++) xy[i] += xy[i - 2];
  let next = 0;
  const paths = data.sizes.map((size, n) => {
    const s = { start: next, end: (next += 2 * size), kind: data.kinds[n], feature: data.features[n], colourIndex: data.colourIndices[n],
      left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
    for (let i = s.start; i < s.end; i += 2) {
      s.left = Math.min(s.left, xy[i]); s.right = Math.max(s.right, xy[i]);
      s.top = Math.min(s.top, xy[i + 1]); s.bottom = Math.max(s.bottom, xy[i + 1]);
    }
    return s;
  });
  const tappable = paths.filter(s => s.feature >= 0), pathsOf = grouped(tappable, s => s.feature);
  const pathsIn = features => features.flatMap(feature => pathsOf.get(feature) ?? []);

  // `at` is the point in the middle of the view, and the pixels to one unit of the data.
  let width, height, at, drawnAt, timer, frame, marked = [];
  const px = x => (x - at.x) * at.zoom + width / 2, py = y => (y - at.y) * at.zoom + height / 2;
  const ux = x => (x - width / 2) / at.zoom + at.x, uy = y => (y - height / 2) / at.zoom + at.y;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const wholeZoom = () => Math.min(width / data.size[0], (height - CONTROLS) / data.size[1]);
  const radians = Math.PI / 180;
  const latitude = y => Math.atan(Math.sinh((data.corner[1] - y * data.unit) * radians)) / radians;
  const roundDown = n => [5, 2, 1].map(d => d * 10 ** Math.floor(Math.log10(n))).find(d => d <= n * 1.0001);

  function trace(s) {
    context.moveTo(px(xy[s.start]), py(xy[s.start + 1]));
    // A point is a line too short to see, with round ends.
    if (s.kind <= LINE) context.lineTo(px(xy[s.start]) + 0.01, py(xy[s.start + 1]));
    for (let i = s.start + 2; i < s.end; i += 2) context.lineTo(px(xy[i]), py(xy[i + 1]));
  }

  function paint(list, weight, colour) {
    context.beginPath();
    list.forEach((s, n) => {
      trace(s);
      const after = list[n + 1], isArea = s.kind >= SHELL;
      // Short batches: one long path costs a browser far more than its parts.
      if (after && (isArea ? after.kind === HOLE : after.kind === s.kind && after.colourIndex === s.colourIndex && n % 50)) return;
      context.strokeStyle = context.fillStyle = colour ?? data.colours[s.colourIndex];
      context.lineWidth = s.kind === POINT ? weight + 3 : weight;
      if (s.feature < 0) context.lineWidth *= 0.7;
      if (isArea && !colour) {
        context.fill("evenodd");
        context.lineWidth = 1;
        if ((s.right - s.left) * at.zoom > 8) context.strokeStyle = "#fff";
      }
      context.stroke();
      context.beginPath();
    });
  }

  function write(text, x, y, angle, colour) {
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    Object.assign(context, { lineWidth: 3.5, strokeStyle: "#fff", fillStyle: colour });
    context.strokeText(text, 0, 0);
    context.fillText(text, 0, 0);
    context.restore();
  }

  // Each line of longitude and latitude in sight, as its two ends and its name.
  function graticule() {
    const angle = (value, sides) => `${+Math.abs(value).toFixed(6)}°${sides[+(value < 0)]}`;
    const between = (low, high) => {
      const step = roundDown((high - low) / 1.8), first = Math.ceil(low / step);
      return Array.from({ length: Math.ceil(high / step) - first }, (_, n) => (first + n) * step);
    };
    const [west, top] = data.corner;
    return [
      ...between(west + ux(0) * data.unit, west + ux(width) * data.unit).map(lon => {
        const x = px((lon - west) / data.unit);
        return [x, 0, x, height, angle(((lon + 540) % 360) - 180, "EW")];
      }),
      ...between(latitude(uy(height)), latitude(uy(0))).map(lat => {
        const y = py((top - Math.asinh(Math.tan(lat * radians)) / radians) / data.unit);
        return [0, y, width, y, angle(lat, "NS")];
      }),
    ];
  }

  // Names go along lines, within large areas and above all else, wherever they find room.
  function writeNames(list, weight) {
    const CELL = 14, APART = 260, taken = new Set(), written = new Map();
    context.font = "12px system-ui, sans-serif";
    context.textAlign = "center";
    for (const s of list) {
      const name = nameOf(s.feature);
      if (!name || s.kind === HOLE) continue;
      const middle = s.start + 2 * Math.floor((s.end - s.start - 2) / 4), after = Math.min(middle + 2, s.end - 2);
      const isLine = s.kind === LINE;
      const x = px(isLine ? (xy[middle] + xy[after]) / 2 : (s.left + s.right) / 2);
      const y = py(isLine ? (xy[middle + 1] + xy[after + 1]) / 2 : (s.top + s.bottom) / 2);
      const earlier = written.get(name) ?? [];
      if (earlier.some(([a, b]) => Math.hypot(a - x, b - y) < APART)) continue;
      const slope = isLine ? Math.atan((xy[after + 1] - xy[middle + 1]) / (xy[after] - xy[middle])) || 0 : 0;
      const angle = slope > 1.3 ? slope - Math.PI : slope, cos = Math.cos(angle), sin = Math.sin(angle);
      const half = context.measureText(name).width / 2 + CELL / 2, tall = (s.bottom - s.top) * at.zoom;
      const lift = s.kind < SHELL ? weight / 2 + 4 : tall > 3 * CELL ? -4 : tall / 2 + 3;
      const cells = [];
      for (let along = -half; along <= half; along += CELL / 2)
        for (const up of [lift - 2, lift + 11]) cells.push([x + along * cos + up * sin, y + along * sin - up * cos]);
      const keys = cells.map(([a, b]) => `${Math.floor(a / CELL)} ${Math.floor(b / CELL)}`);
      if (cells.some(([a, b]) => a < 0 || b < 0 || a > width || b > height) || keys.some(key => taken.has(key))) continue;
      keys.forEach(key => taken.add(key));
      written.set(name, [...earlier, [x, y]]);
      write(name, x + lift * sin, y - lift * cos, angle, "#1c2630");
    }
  }

  function draw() {
    clearTimeout(timer);
    const [left, top, right, bottom] = [ux(-9), uy(-9), ux(width + 9), uy(height + 9)];
    const inSight = s => s.right >= left && s.left <= right && s.bottom >= top && s.top <= bottom;
    const seen = paths.filter(inSight), chosen = marked.filter(inSight);
    const weight = clamp(Math.sqrt((width * height) / (seen.length + 1)) / 5, 1, 5);
    const lines = data.metresPerDegree ? graticule() : [];
    const ratio = drawn.width / width;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    Object.assign(context, { fillStyle: "#fff", strokeStyle: "#e3e7eb", lineWidth: 1, lineCap: "round", lineJoin: "round" });
    context.fillRect(0, 0, width, height);
    for (const [x, y, toX, toY] of lines) context.strokeRect(x, y, toX - x, toY - y);
    paint(seen, weight);
    paint(chosen, weight + 9, "#111");
    paint(chosen, weight + 6, "#ffe94d");
    paint(chosen.filter(s => s.kind <= LINE), weight + 1);
    Object.assign(context, { font: "10px system-ui, sans-serif", textAlign: "left" });
    for (const [x, y, , , name] of lines) if (x > 45 || (y > 28 && y < height - 30)) write(name, x + 3, y ? y - 3 : 12, 0, "#55616d");
    if (seen.length <= MAX_NAMED) writeNames([...chosen, ...seen], weight + 2);
    drawnAt = at;
    show();
  }

  // While the map moves, its last drawing is shifted and stretched, which costs nothing.
  function show() {
    const ratio = canvas.width / width, grown = at.zoom / drawnAt.zoom;
    onScreen.setTransform(ratio, 0, 0, ratio, 0, 0);
    onScreen.fillStyle = "#fff";
    onScreen.fillRect(0, 0, width, height);
    onScreen.drawImage(drawn, px(drawnAt.x) - (grown * width) / 2, py(drawnAt.y) - (grown * height) / 2, grown * width, grown * height);
    const perUnit = data.metresPerDegree ? data.metresPerDegree * Math.cos(latitude(at.y) * radians) : 1;
    const across = (width / at.zoom) * data.unit * perUnit, length = roundDown(across / 3);
    const [amount, unit] = !data.metresPerDegree ? [length, "units"] : length < 1000 ? [length, "m"] : [length / 1000, "km"];
    const scale = view.querySelector(".scale");
    scale.textContent = `${amount.toLocaleString("en")} ${unit}`;
    scale.style.width = `${(100 * length) / across}%`;
  }

  const allowed = zoom => clamp(zoom, wholeZoom() / 2, Math.max(1, wholeZoom()));
  const lookAt = (x, y, zoom) => (at = { x: clamp(x, 0, data.size[0]), y: clamp(y, 0, data.size[1]), zoom: allowed(zoom) });

  // Zoom by a factor about a pixel, and shift by some pixels.
  function move(factor, x = width / 2, y = height / 2, dx = 0, dy = 0) {
    const zoom = allowed(at.zoom * factor);
    lookAt(ux(x) - (x + dx - width / 2) / zoom, uy(y) - (y + dy - height / 2) / zoom, zoom);
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(show);
    clearTimeout(timer);
    timer = setTimeout(draw, SETTLE);
  }

  function whole() {
    lookAt(data.size[0] / 2, data.size[1] / 2 + CONTROLS / 2 / wholeZoom(), wholeZoom());
    draw();
  }

  function boxOf(features) {
    const list = pathsIn(features), end = (pick, side) => list.reduce((best, s) => pick(best, s[side]), list[0][side]);
    return list.length ? [end(Math.min, "left"), end(Math.min, "top"), end(Math.max, "right"), end(Math.max, "bottom")] : null;
  }

  // How many pixels a feature lies from a point: none, if the point is inside it.
  function distance(list, x, y) {
    let least = Infinity, inside = false;
    for (const s of list)
      for (let i = s.start; i < s.end; i += 2) {
        const j = Math.min(i + 2, s.end - 2), ax = xy[i] - x, ay = xy[i + 1] - y, dx = xy[j] - xy[i], dy = xy[j + 1] - xy[i + 1];
        const along = clamp(-(ax * dx + ay * dy) / (dx * dx + dy * dy) || 0, 0, 1);
        least = Math.min(least, Math.hypot(ax + along * dx, ay + along * dy));
        if (s.kind >= SHELL && ay > 0 !== ay + dy > 0 && ax - (ay * dx) / dy > 0) inside = !inside;
      }
    return inside ? 0 : least * at.zoom;
  }

  // The nearest feature, with any that lies just as near.
  function tap(pixelX, pixelY) {
    const x = ux(pixelX), y = uy(pixelY), reach = REACH / at.zoom;
    const near = tappable.filter(s => x > s.left - reach && x < s.right + reach && y > s.top - reach && y < s.bottom + reach);
    const found = [...new Set(near.map(s => s.feature))].map(each => [each, distance(pathsOf.get(each), x, y)]);
    const least = found.reduce((best, [, pixels]) => Math.min(best, pixels), REACH);
    onTap(found.filter(([, pixels]) => pixels <= least).map(([each]) => each));
  }

  const fingers = new Map();
  let travelled = 0;
  const grip = () => {
    const [a, b = a] = fingers.values();
    return { x: (a[0] + b[0]) / 2, y: (a[1] + b[1]) / 2, spread: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
  };
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
    travelled = fingers.size > 1 ? Infinity : 0;
  };
  canvas.onpointermove = event => {
    if (!fingers.has(event.pointerId)) return;
    const before = grip();
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
    const now = grip(), dx = now.x - before.x, dy = now.y - before.y;
    travelled += Math.hypot(dx, dy);
    move(now.spread / before.spread, before.x, before.y, dx, dy);
  };
  canvas.onpointerup = canvas.onpointercancel = event => {
    if (fingers.delete(event.pointerId) && event.type === "pointerup" && travelled < REACH / 2) tap(event.offsetX, event.offsetY);
  };
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    move(2 ** clamp(-event.deltaY / (event.deltaMode ? 6 : 200), -1, 1), event.offsetX, event.offsetY);
  }, { passive: false });
  const shift = (dx, dy) => () => move(1, 0, 0, (dx * width) / 5, (dy * height) / 5);
  const keys = { ArrowLeft: shift(1, 0), ArrowRight: shift(-1, 0), ArrowUp: shift(0, 1), ArrowDown: shift(0, -1),
    "+": () => move(2), "=": () => move(2), "-": () => move(0.5), Enter: () => tap(width / 2, height / 2) };
  canvas.onkeydown = event => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  view.querySelector("#in").onclick = keys["+"];
  view.querySelector("#out").onclick = keys["-"];
  view.querySelector("#all").onclick = whole;

  function resize() {
    if (view.clientWidth === width && view.clientHeight === height) return;
    [width, height] = [view.clientWidth, view.clientHeight];
    const ratio = Math.min(devicePixelRatio, 2); // any finer costs more than it shows
    for (const each of [canvas, drawn]) Object.assign(each, { width: width * ratio, height: height * ratio });
    at ? draw() : whole();
  }
  resize();
  new ResizeObserver(() => matchMedia("print").matches || resize()).observe(view);

  // Lines by the points at which they end, to tell which of them meet.
  let meeting;
  const ends = s => (s.kind === LINE ? [s.start, s.end - 2].map(i => ({ point: `${xy[i]} ${xy[i + 1]}`, feature: s.feature })) : []);
  return {
    boxOf,
    meets(each) {
      meeting ??= grouped(tappable.flatMap(ends), end => end.point);
      return pathsIn([each]).flatMap(ends).flatMap(end => meeting.get(end.point)).map(end => end.feature);
    },
    mark(features, goThere) {
      marked = pathsIn(features);
      const box = goThere && boxOf(features);
      if (box) {
        const [left, top, right, bottom] = box;
        // No closer than shows the neighbours: some hundreds of metres, or a part of the whole.
        const least = data.metresPerDegree ? 600 / data.metresPerDegree / data.unit : data.size[0] / 10;
        const zoom = Math.min(width / Math.max(right - left, least), height / Math.max(bottom - top, least));
        lookAt((left + right) / 2, (top + bottom) / 2, Math.max(0.8 * zoom, wholeZoom()));
      }
      draw();
    },
  };
}
