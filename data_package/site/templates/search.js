// Match what a reader types against names, whatever the case, accents and abbreviations.
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ŧ: "t", þ: "th", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
const SHORT_FORMS = new Map(Object.entries({
  north: "n", south: "s", east: "e", west: "w", northeast: "ne", northwest: "nw", southeast: "se", southwest: "sw",
  first: "1st", second: "2nd", third: "3rd", fourth: "4th", fifth: "5th", sixth: "6th", seventh: "7th", eighth: "8th", ninth: "9th", tenth: "10th",
}));

// The words of a text with single spaces between them. Unicode takes no stroke or ligature for an accent.
const folded = text => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}'’]/gu, "").replace(/(\p{L})\./gu, "$1")
  .replace(/[łøđðħıŧþßæœς]/g, letter => PLAIN_LETTERS[letter]).replace(/[^\p{L}\p{N}]+/gu, " ").trim();
const wordsOf = text => folded(text).split(" ").filter(Boolean);

// As "rd" is of "road": the same first letter, and the others in order.
const abbreviates = (short, long) => short.length > 1 && short[0] === long[0] && !/\d/.test(short + long) && !SHORT_FORMS.has(long) &&
  [...long].reduce((found, letter) => found + (letter === short[found]), 0) >= short.length;

const [PART, START, SAME] = [1, 2, 4];
function likeness(typed, word) {
  if ((SHORT_FORMS.get(typed) ?? typed) === (SHORT_FORMS.get(word) ?? word)) return SAME;
  if (word.startsWith(typed)) return parseInt(word) === +typed ? SAME : START;
  const isInside = word.includes(typed) && !/^\w\w?$/.test(typed);
  return isInside || abbreviates(word, typed) || abbreviates(typed, word) ? PART : 0;
}

// How well a name's words account for all that was typed, each for one word: 0 if they do not.
function scoreOfPart(typed, words) {
  const left = [...words];
  let score = 0;
  for (const [n, each] of typed.entries()) {
    const scores = left.map(word => likeness(each, word)), best = Math.max(0, ...scores);
    // A single letter is a whole word, unless it is still being typed.
    if (!best || (best < SAME && /^\w$/.test(each) && n < typed.length - 1)) return 0;
    left.splice(scores.indexOf(best), 1);
    score += best;
  }
  return score + (likeness(typed[0], words[0]) === SAME) / 2;
}

// How much of a name stands in a longer text, such as an address: 0 if not even its first word does.
// A word as it is spelled counts for more, so that a house number is not taken for "14th".
function scoreWithin(typed, words) {
  return Math.max(0, ...typed.map((first, at) => {
    if (likeness(first, words[0] ?? "") < SAME) return 0;
    let run = 1;
    while (run < words.length && at + run < typed.length && likeness(typed[at + run], words[run])) run++;
    // One word of several counts only where a street's name begins, and not as the city at the end.
    if (run < Math.min(2, words.length) && (first !== words[0] || (at && !/^(\d+|block|of)$/.test(typed[at - 1])))) return 0;
    return run + (run === words.length) / 2 - (first !== words[0]) / 4;
  }));
}

// Returns a function from a text to the names that it may mean, the likeliest first, each with a score.
function nameFinder(names) {
  const MAX_WORDS = 30, entries = Array.from(names, name => ({ name, words: wordsOf(name) }));
  return text => {
    const typed = wordsOf(text).slice(0, MAX_WORDS);
    const ranked = scoreOf => entries.map(({ name, words }) => ({ name, size: words.length, score: scoreOf(typed, words) }))
      .filter(each => each.score).sort((a, b) => b.score - a.score || a.size - b.size);
    if (!typed.length) return [];
    const found = ranked(scoreOfPart);
    if (found.length) return found;
    const within = best(ranked(scoreWithin));
    // An address that is still being typed begins with a number that no name has.
    if (!within.length && typed.length > 1 && /^\d/.test(typed.shift())) return ranked(scoreOfPart);
    return within;
  };
}
const best = ranked => ranked.filter(each => each.score === ranked[0].score);
