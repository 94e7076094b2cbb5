// A dataset as a table to page through and search. The address holds the search, the page and the row.
(() => {
  const PAUSE = 200; // milliseconds without typing, after which a search starts
  const CHARACTERS_SHOWN = 80;
  let rows = data.first, loading, texts, findNames, searched, turn = 0, timer;

  async function load() {
    await new Promise((onload, onerror) => document.head.append(make("script", { src: encodeURI(data.script), onload, onerror })));
    const packed = atob(packedRows), bytes = new Uint8Array(packed.length).map((_, n) => packed.charCodeAt(n));
    const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
    rows = lines.split("\n").flatMap(line => {
      const columns = JSON.parse(line);
      return columns[0].map((_, n) => columns.map(column => column[n]));
    });
  }

  // The rows with all of the words: first as a phrase, then by their label, by whole words, and within words.
  function matching(query) {
    const words = wordsOf(query), phrase = ` ${words.join(" ")} `, ranks = [[], [], [], []];
    if (!words.length) return rows.filter(row => row.some(cell => cell.includes(query)));
    texts ??= rows.map(row => ` ${folded(row.join(" "))} `);
    findNames ??= nameFinder(data.label === null ? [] : new Set(rows.map(row => row[data.label])));
    const names = new Set(texts.some(text => text.includes(phrase)) ? [] : best(findNames(query)).map(each => each.name));
    texts.forEach((text, n) => {
      if (names.has(rows[n][data.label])) ranks[1].push(rows[n]);
      else if (words.every(word => text.includes(/^\w\w?$/.test(word) ? ` ${word}` : word)))
        ranks[text.includes(phrase) ? 0 : words.every(word => text.includes(` ${word} `)) ? 2 : 3].push(rows[n]);
    });
    return ranks.flat();
  }

  const stateOf = (query, start) => new URLSearchParams(Object.entries({ q: query, start }).filter(([, value]) => value));
  function go(hash, replace) {
    history[replace ? "replaceState" : "pushState"](null, "", hash);
    show();
  }

  function showCard() {
    const row = namesARow() && addressedRow(rows), among = data.isWhole ? "in this version" : `among the first ${counted(data.count)}`;
    $("card").replaceChildren(...(row ? [
      make("h2", {}, row[data.label] || row[data.key[0]] || "Row"),
      valueList(row, data.columns.map((_, n) => n)),
      rowLinks(addressOf(row, rows), data.map, "On the map"),
    ] : namesARow() ? [make("p", {}, `The row that this address names is not ${among}.`)] : []));
    if (!namesARow()) return;
    $("card").focus({ preventScroll: true });
    $("card").scrollIntoView();
  }

  function showRows(query, start) {
    if (query && searched?.query !== query) searched = { query, rows: matching(query) };
    const found = query ? searched.rows : rows, count = query ? found.length : data.count;
    const shown = found.slice(start, start + data.pageRows), end = start + shown.length;
    const short = text => (text.length > CHARACTERS_SHOWN ? `${text.slice(0, CHARACTERS_SHOWN)}…` : text);
    $("body").replaceChildren(...shown.map(row => make("tr",
      { onclick: () => getSelection().isCollapsed && go([addressOf(row, rows), `${stateOf(query, start)}`].filter(Boolean).join("&")) },
      make("th", {}, make("button", { type: "button", className: "back" }, short(row[0]) || "(empty)")),
      ...row.slice(1).map(text => make("td", {}, short(text))))));
    const range = shown.length && shown.length < count ? `, of which ${(start + 1).toLocaleString("en")} to ${end.toLocaleString("en")} are shown` : "";
    $("status").textContent = `${counted(count)}${query ? " found" : ""}${range}.`;
    for (const [button, to, exists] of [[$("before"), Math.max(start - data.pageRows, 0), start > 0], [$("after"), end, end < count]])
      Object.assign(button, { disabled: !exists, onclick: () => go(`#${stateOf(query, to)}`) });
    $("sheet").scrollTop = 0;
  }

  async function show() {
    const query = address().get("q") ?? "", start = Math.max(0, parseInt(address().get("start")) || 0), mine = ++turn;
    if ($("query").value.trim() !== query) $("query").value = query;
    if (rows.length < data.count && (query || start || (namesARow() && !addressedRow(rows)))) {
      $("status").textContent = `Loading ${counted(data.count)}…`;
      try {
        await (loading ??= load());
      } catch {
        loading = null;
        $("status").textContent = "The rows could not be loaded. Try again, or use the download.";
        return;
      }
      // The reader may have gone on, or typed on, in the meantime.
      if (mine !== turn) return;
    }
    showRows(query, start);
    showCard();
  }

  function search() {
    clearTimeout(timer);
    go(`#${stateOf($("query").value.trim())}`, address().has("q") && !namesARow());
  }
  $("query").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE);
  };
  $("search").onsubmit = event => {
    event.preventDefault();
    search();
  };
  onpopstate = show;
  $("browser").hidden = false;
  show();
})();
