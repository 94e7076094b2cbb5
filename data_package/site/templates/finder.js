// Search, and the card with a row's values. The rows are those of the page's own listing.
(() => {
  const MAX_MATCHES = 30, MAX_CHOICES = 400;
  const $ = id => document.getElementById(id);
  const data = JSON.parse($("data").textContent);
  const rows = Array.from(document.querySelectorAll("#rows tbody tr"), (line, n) => (
    { line, name: line.firstChild.textContent, feature: data.featureOfRow[n], ink: data.inkOfRow[n] }));
  const rowsAt = grouped(rows.filter(row => row.feature >= 0), row => row.feature), rowsNamed = grouped(rows, row => row.name);
  const nameOf = feature => (rowsAt.get(feature)?.[0].name ?? "").replace(data.unnamed, "");

  // Text is only ever appended as text.
  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }
  const aside = (tag, text) => text && make(tag, { className: "aside" }, text);
  const choice = (onclick, left, ...right) =>
    make("button", { type: "button", className: "choice", onclick }, make("span", {}, left), make("span", {}, ...right));
  const counted = n => `${n.toLocaleString("en")} ${n === 1 ? "row" : "rows"}`;
  const cell = (row, n) => row.line.cells[n + 1]?.textContent.trim();
  const valueOf = (row, n) => (cell(row, n) ? `${cell(row, n)} ${data.columns[n].unit ?? ""}`.trim() : "not recorded");
  const swatch = row => document.querySelectorAll(".legend .swatch")[row.ink]?.cloneNode(true);

  $("still").hidden = true;
  $("view").hidden = $("search").hidden = false;
  const map = mapCanvas($("view"), data, nameOf, features => choose(features.flatMap(feature => rowsAt.get(feature) ?? []), false));

  function meets(row) {
    const names = [...new Set(map.meets(row.feature).map(nameOf))].filter(name => name && name !== row.name);
    return names.length ? `Meets ${names.join(" and ")}` : "";
  }

  function values(row) {
    const namesakes = rowsNamed.get(row.name);
    return [
      make("h2", {}, row.name),
      aside("p", map.boxOf([row.feature]) ? meets(row) : "It has no location, and is not on the map."),
      make("dl", {}, ...data.columns.map(({ label, meanings }, n) => make("div", {},
        make("dt", {}, label),
        make("dd", {}, !n && swatch(row), valueOf(row, n)),
        aside("dd", Object.hasOwn(meanings, cell(row, n)) && meanings[cell(row, n)])))),
      namesakes.length > 1 && make("button", { type: "button", className: "back", onclick: () => choose(namesakes, true) },
        `All ${counted(namesakes.length)} of this name`),
    ];
  }

  // Several rows, in the order in which they lie along the longer side of their extent.
  function choices(several) {
    const [left, top, right, bottom] = map.boxOf(several.map(row => row.feature)) ?? [];
    const side = right - left > bottom - top ? 0 : 1, along = row => map.boxOf([row.feature])?.[side] ?? Infinity;
    const sorted = several.map(row => [along(row), row]).sort((a, b) => a[0] - b[0] || 0).map(([, row]) => row);
    const isOneName = several.every(row => row.name === several[0].name);
    return [
      make("h2", {}, isOneName ? several[0].name : "Here"),
      aside("p", `${counted(several.length)}. Tap one on the map or in this list${several.length > MAX_CHOICES ? `, which has the first ${MAX_CHOICES}` : ""}.`),
      make("div", { className: "choices" }, ...sorted.slice(0, MAX_CHOICES).map(row => choice(
        () => choose([row], true),
        isOneName ? meets(row) || row.line.lastChild.textContent : row.name,
        swatch(row), data.columns.length && valueOf(row, 0)))),
    ];
  }

  function choose(chosen, goThere) {
    const hadFocus = $("card").contains(document.activeElement);
    $("matches").replaceChildren();
    $("card").replaceChildren(...(chosen.length > 1 ? choices(chosen) : chosen.flatMap(values)).filter(Boolean));
    map.mark([...new Set(chosen.map(row => row.feature))], goThere);
    if (!chosen.length) return;
    if (goThere || hadFocus) Object.assign($("card"), { tabIndex: -1 }).focus({ preventScroll: true });
    // On a phone the card is under the map, and both should be in sight.
    if ($("card").offsetTop > $("view").offsetTop + $("view").offsetHeight / 2) $("view").scrollIntoView();
  }

  const wordsOf = text => text.normalize("NFKD").replace(/[\p{M}'’.]/gu, "").toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean);
  // As "rd" is of "road": the same first letter, and the others in order.
  const abbreviates = (short, long) => short.length > 1 && short[0] === long[0] && !/\d/.test(short + long) &&
    [...long].reduce((found, letter) => found + (letter === short[found]), 0) >= short.length;
  const likeness = (typed, word) =>
    word === typed ? 4 : word.startsWith(typed) ? (parseInt(word) === +typed ? 3 : 2) : word.includes(typed) || abbreviates(word, typed) || abbreviates(typed, word) ? 1 : 0;

  let names;
  function matching(typed) {
    names ??= Array.from(rowsNamed.keys(), name => ({ name, words: wordsOf(name) }));
    const found = [];
    for (const { name, words } of names) {
      const scores = typed.map(each => Math.max(0, ...words.map(word => likeness(each, word))));
      if (scores.every(Boolean)) found.push({ name, score: scores.reduce((a, b) => a + b) + (words[0] === typed[0]) / 2 - words.length / 100 });
    }
    // An address begins with a number that no name has.
    if (!found.length && typed.length > 1 && /^\d+$/.test(typed[0])) return matching(typed.slice(1));
    return found.sort((a, b) => b.score - a.score).map(each => each.name);
  }

  $("query").oninput = () => {
    const typed = wordsOf($("query").value), found = typed.length ? matching(typed) : [];
    const note = found.length > MAX_MATCHES ? `${found.length - MAX_MATCHES} more. Type on to narrow them down.`
      : typed.length && !found.length && "Nothing in this package has that name.";
    $("matches").replaceChildren(...found.slice(0, MAX_MATCHES).map(name => choice(
      () => choose(rowsNamed.get(name), true), name, aside("span", counted(rowsNamed.get(name).length)))));
    if (note) $("matches").append(aside("p", note));
  };
  $("search").onsubmit = event => {
    event.preventDefault();
    $("query").oninput();
    $("matches").querySelector("button")?.click();
  };
  $("search").onkeydown = event => {
    const stops = [$("query"), ...$("matches").querySelectorAll("button")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") $("matches").replaceChildren();
    if (!step) return;
    event.preventDefault();
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  };
})();
