// The map's search, and the rows that are chosen on it. The rows are those of the page's own listing.
(() => {
  const MAX_MATCHES = 30, MAX_CHOICES = 400;
  const rows = Array.from(document.querySelectorAll("#rows tbody tr"), (line, n) => {
    const row = Array.from(line.childNodes, cell => cell.textContent), name = row[0];
    if (name === data.unnamed) row[0] = "";
    return Object.assign(row, { n, name, feature: data.featureOfRow[n], legendClass: data.classOfRow[n] });
  });
  const rowsAt = grouped(rows.filter(row => row.feature >= 0), row => row.feature), rowsNamed = grouped(rows, row => row.name);
  const nameOf = feature => rowsAt.get(feature)?.[0][0] ?? "";

  const choice = (onclick, left, ...right) =>
    make("button", { type: "button", className: "choice", onclick }, make("span", {}, ...left), make("span", {}, ...right));
  const joined = names => names.flatMap((name, n) => (n ? [" and ", name] : [name]));
  const swatch = row => document.querySelectorAll(".legend .swatch")[row.legendClass]?.cloneNode(true);

  $("still").hidden = true;
  $("view").hidden = $("search").hidden = false;
  const map = mapCanvas($("view"), data, nameOf, features => choose(features.flatMap(feature => rowsAt.get(feature) ?? []), false));

  const namesMet = row => [...new Set(map.meets(row.feature).map(nameOf))].filter(name => name && name !== row.name);
  const meets = row => (namesMet(row).length ? ["Meets ", ...joined(namesMet(row))] : null);

  function values(row) {
    const namesakes = rowsNamed.get(row.name);
    return [
      make("h2", {}, row.name),
      aside("p", ...(map.boxOf([row.feature]) ? meets(row) ?? [] : ["It has no location, and is not on the map."])),
      valueList(row, Array.from({ length: data.shown }, (_, n) => n + 1), swatch(row)),
      rowLinks(addressOf(row, rows), data.table && encodeURIComponent(data.table), "In the table"),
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
        isOneName ? meets(row) ?? [row[data.shown]] : [row.name, ...(meets(row) ? [aside("div", ...meets(row))] : [])],
        swatch(row), ...(data.shown ? valueOf(row, 1) : [])))),
    ];
  }

  // One row or one name has an address. Any other choice is kept in the browser's history alone.
  function choose(chosen, goThere) {
    const named = chosen.length && rowsNamed.get(chosen[0].name), state = chosen.map(row => row.n);
    const hash = chosen.length === 1 ? addressOf(chosen[0], rows)
      : chosen === named ? `#${new URLSearchParams({ name: chosen[0].name })}` : "#";
    if (`${state}` !== `${addressed().map(row => row.n)}`) history.pushState(state, "", hash);
    show(chosen, goThere);
  }

  const addressed = () => (namesARow() ? [addressedRow(rows)]
    : rowsNamed.get(address().get("name")) ?? (history.state ?? []).map(n => rows[n])).filter(Boolean);
  function showAddressed() {
    show(addressed(), true);
    if ((namesARow() || address().has("name")) && !addressed().length) {
      $("card").append(make("p", {}, "The row that this address names is not in this version."));
      $("card").scrollIntoView({ block: "nearest" });
    }
  }

  function show(chosen, goThere) {
    const hadFocus = $("card").contains(document.activeElement);
    $("matches").replaceChildren();
    $("card").replaceChildren(...(chosen.length > 1 ? choices(chosen) : chosen.flatMap(values)).filter(Boolean));
    map.mark([...new Set(chosen.map(row => row.feature))], goThere);
    if (!chosen.length) return;
    if (goThere || hadFocus) Object.assign($("card"), { tabIndex: -1 }).focus({ preventScroll: true });
    // On a phone the card is under the map, and both should be in sight.
    if ($("card").offsetTop > $("view").offsetTop + $("view").offsetHeight / 2) $("view").scrollIntoView();
  }

  // Two names with "and" or the like between them: the rows that meet, for the likeliest pairs that do.
  function crossings(these, those) {
    const scoreOf = new Map(those.map(each => [each.name, each.score]));
    const pairs = these.slice(0, MAX_MATCHES).flatMap(({ name, score }) => {
      const met = new Set(rowsNamed.get(name).flatMap(namesMet));
      return [...met].filter(other => scoreOf.has(other)).map(other => ({ names: [name, other], score: score + scoreOf.get(other) }));
    });
    return best(pairs.sort((a, b) => b.score - a.score)).map(({ names }) => (
      { names, rows: names.flatMap((name, n) => rowsNamed.get(name).filter(row => namesMet(row).includes(names[1 - n]))) }));
  }

  let findNames;
  function matching(text) {
    findNames ??= nameFinder(rowsNamed.keys());
    const offers = found => [...new Set(found.map(each => each.name))].map(name => ({ names: [name], rows: rowsNamed.get(name) }));
    const whole = findNames(text), sides = text.split(/\s(?:and|at)\s|[&@/+]/i).map(findNames).filter(found => found.length);
    if (sides.length < 2) return offers(whole.length ? whole : sides.flatMap(best));
    // "And" may be a word of one name.
    const asOne = whole.filter(({ name }) => scoreOfPart(wordsOf(text), wordsOf(name)));
    return asOne.length ? [...offers(asOne), ...crossings(...sides)] : [...crossings(...sides), ...offers(sides.flatMap(best))];
  }

  $("query").oninput = () => {
    const found = matching($("query").value);
    const note = found.length > MAX_MATCHES ? `${found.length - MAX_MATCHES} more. Type on to narrow them down.`
      : $("query").value.trim() && !found.length && "Nothing in this package has that name.";
    $("matches").replaceChildren(...found.slice(0, MAX_MATCHES).map(({ names, rows }) => choice(
      () => choose(rows, true), joined(names), aside("span", counted(rows.length)))));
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
  onpopstate = showAddressed;
  if (location.hash || history.state) showAddressed();
})();
