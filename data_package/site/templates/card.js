// A row's card and address, for the map and the tables alike. A row is an array with a text for each column.
const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);

// Text is only ever appended as text, and each piece keeps its own direction.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean).map(child => (typeof child === "string" && child.trim()
    ? Object.assign(document.createElement("bdi"), { textContent: child.replace(/[\u202a-\u202e\u2066-\u2069]/g, "") }) : child)));
  return element;
}
const aside = (tag, ...children) => children.some(Boolean) && make(tag, { className: "aside" }, ...children);
const counted = n => `${n.toLocaleString("en")} ${n === 1 ? "row" : "rows"}`;

// Rows with no key may be alike, so `copy` says which of them is meant.
const withKey = (rows, texts) => rows.filter(row => data.key.every((at, n) => row[at] === texts[n]));
function addressOf(row, rows) {
  const texts = data.key.map(at => row[at]), copy = withKey(rows, texts).indexOf(row);
  return `#${new URLSearchParams([...texts.map(text => ["row", text]), ...(copy > 0 || !texts.length ? [["copy", copy]] : [])])}`;
}
const address = () => new URLSearchParams(location.hash.slice(1));
const namesARow = () => address().has("row") || address().has("copy");
const addressedRow = rows => withKey(rows, address().getAll("row"))[address().get("copy") ?? 0];

const meaningOf = (row, n) => Object.hasOwn(data.columns[n].meanings, row[n]) && data.columns[n].meanings[row[n]];
// A number or a capitalised word can be read, but a code such as `bus_lane` gives way to its meaning.
const isCode = text => /^[\w.-]+$/.test(text) && !/^(-?[\d.]+|[A-Z][a-z-]+|yes|no)$/.test(text);
function valueOf(row, n) {
  if (!row[n].trim()) return ["not recorded"];
  // A label such as "Travel lanes" has said the unit already.
  const column = data.columns[n], unit = column.unit?.length > 3 && wordsOf(column.label).includes(column.unit) ? null : column.unit;
  return meaningOf(row, n) && isCode(row[n]) ? [meaningOf(row, n)] : [row[n], unit && " ", unit];
}

function sumOf(row, n) {
  const { parts } = data.columns[n], rounded = number => `${+number.toFixed(Math.abs(row[n]) < 1 ? 5 : 2)}`;
  if (!parts.length || !row[n] || parts.some(({ at }) => !row[at])) return null;
  const line = (name, sum, points, most) => make("tr", {}, make("th", {}, name), make("td", {}, sum),
    make("td", {}, rounded(points), most === null ? "" : ` of ${rounded(most)}`));
  const rest = parts.reduce((left, { at, weight }) => left - weight * row[at], +row[n]);
  const most = parts.every(part => part.most !== null) ? parts.reduce((sum, part) => sum + part.most, 0) : null;
  return make("dd", { className: "aside" }, make("table", { className: "sum" },
    ...parts.map(({ at, weight, most }) => line(data.columns[at].label, `${row[at]} × ${+weight.toPrecision(4)}`, weight * row[at], most)),
    +rounded(rest) && line("Rounding or other", "", rest, null),
    line("Total", "", +row[n], most)));
}

// The values in some columns. The first can have a swatch.
function valueList(row, positions, swatch) {
  return make("dl", {}, ...positions.map((n, nth) => {
    const { label, recorded } = data.columns[n];
    const isAssumed = recorded !== null && row[n] && row[recorded] !== row[n] && (!row[recorded] || +row[recorded] !== +row[n]);
    return make("div", {},
      make("dt", {}, label),
      make("dd", {}, !nth && swatch, ...valueOf(row, n), isAssumed && " ", isAssumed && make("span", { className: "tag assumed" }, "assumed")),
      isAssumed && (row[recorded] ? aside("dd", "The source records ", row[recorded], ".") : aside("dd", "The source records none.")),
      aside("dd", !isCode(row[n]) && meaningOf(row, n)),
      sumOf(row, n));
  }));
}

// Links to a row: here, by way of the newest version, and on the package's other page that shows it.
function rowLinks(hash, otherPage, otherText) {
  const newest = document.querySelector('a[href$="latest.html"]')?.getAttribute("href");
  return make("p", { className: "links" },
    make("a", { href: hash }, "Link to this row"),
    newest && make("a", { href: `${newest}${hash}&page=${encodeURIComponent(data.page)}` }, "In the newest version"),
    otherPage && make("a", { href: otherPage + hash }, otherText));
}
