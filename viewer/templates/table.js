// The card table and an agent's opinion, for the replay and the live game alike.
// It draws the moments that Python has worked out, and knows no rules.

// For each table size, the side at which each seat sits, clockwise from the bottom.
const SIDES = {
  3: ["bottom", "top", "top"],
  4: ["bottom", "left", "top", "right"],
  5: ["bottom", "left", "top", "top", "right"],
  6: ["bottom", "left", "top", "top", "top", "right"],
  7: ["bottom", "left", "left", "top", "top", "right", "right"],
};
const FLIGHT_MS = 320;
// At a person's table, players with one name are told apart by a number after it.
const NUMBER = /#\d$/;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

const toDo = (move) => (move === "pass" ? move : `lay ${nameOf(move)}`);
const did = (move) => (move === "pass" ? "passed" : `laid ${nameOf(move)}`);
const percent = (share, digits) => (100 * share).toFixed(digits);
const withSymbols = (text) => text.replace(/\b[A2-9TJQK][CDHS]\b/g, nameOf);
const ordinal = (place) => place + (["st", "nd", "rd"][place - 1] ?? "th");
const counted = (number, one, many) => `${number} ${number === 1 ? one : many}`;
const winnerOf = (moment) => moment.seats.findIndex((seat) => seat.place === 1);
const numberIn = (name) => name.match(NUMBER)?.[0];

// The `names` and `label` of a person's table. The number must show even where a name is cut off.
const numbered = (names) => ({
  names: names.map((name) => name.replace(NUMBER, "")),
  label: (seat) => numberIn(names[seat]) ?? "",
});

// What the seat that has just moved did, as words to follow its name.
function latestDeed(moment) {
  const { latest, out, place } = moment.seats[moment.mover];
  return did(latest) + (out ? " and was knocked out" : place ? ` and came ${ordinal(place)}` : "");
}

// It has the same lines all game, so that nothing moves.
function plate(label, name, { size, place, out, passes_left }) {
  const held = place ? make("em", "", `${ordinal(place)} place`) : counted(size, "card", "cards");
  const facts = make("div", "facts", make("span", "", held));
  if (passes_left !== null) {
    const left = `${counted(passes_left, "pass", "passes")} left`;
    facts.append(make("span", "", out ? "knocked out" : place && !size ? "finished" : left));
  }
  const who = make("div", "who", make("span", "", label), make("b", "", name));
  const element = make("div", "plate", who, facts);
  element.title = name;
  return element;
}

function seatBox(moment, number, { names, label, faceUp, laying }) {
  const seat = moment.seats[number];
  const cards = faceUp(number)
    ? seat.hand.map((card) =>
        cardFace(card, { playable: moment.legal.includes(card), laying: card === laying }),
      )
    : Array.from({ length: seat.size }, () => make("div", "card back"));
  const hand = make("div", "hand", ...cards);
  if (seat.latest === "pass" && !seat.place && ![number, null].includes(moment.turn)) {
    hand.prepend(make("em", "passed", "passed"));
  }
  const box = make("div", "seat", plate(label(number), names[number], seat), hand);
  box.classList.toggle("on-turn", number === (moment.turn ?? winnerOf(moment)));
  box.dataset.seat = number;
  return box;
}

// Where each card that `moment` adds to the table lies now: face up in a hand, or among its backs.
function takeOffs(moment) {
  const hand = document.querySelector(`[data-seat="${moment.mover}"] .hand`);
  const arriving = moment.table.filter((card) => !byId("table").querySelector(cardAt(card)));
  return arriving.map((card) => {
    const from = hand.querySelector(cardAt(card)) ?? hand.lastChild;
    return [card, from.getBoundingClientRect()];
  });
}

const cardAt = (card) => `[data-card="${card}"]`;

function fly(card, from) {
  const face = byId("table").querySelector(cardAt(card));
  const to = face.getBoundingClientRect();
  const translate = [`${from.left - to.left}px ${from.top - to.top}px`, "0 0"];
  face.animate({ translate, zIndex: [2, 2] }, { duration: FLIGHT_MS, easing: "ease-out" });
}

// `look` has the `deck`, the seats' `names`, the seat at the `bottom`, the card that the mover is
// `laying` and the `targets` to mark on the table. Its functions `label` and `faceUp` take a seat.
// With `moving`, new cards fly to the table from the moment now drawn, which must be the one before.
function drawFelt(moment, look) {
  const flights = look.moving && !stillness.matches ? takeOffs(moment) : [];
  const players = moment.seats.length;
  const latest = moment.seats[moment.mover]?.latest;
  byId("felt").dataset.players = players;
  drawTable(byId("table"), look.deck, moment, { target: look.targets, latest: [latest] });
  for (const side of document.querySelectorAll(".side")) side.replaceChildren();
  SIDES[players].forEach((side, offset) =>
    byId(side).append(seatBox(moment, (look.bottom + offset) % players, look)),
  );
  for (const [card, from] of flights) fly(card, from);
}

const playedRow = (opinion) => opinion.cards.find((row) => row.card === opinion.played);

function estimateRow(row, opinion) {
  const bar = make("span", "bar");
  bar.style.setProperty("--share", `${percent(row.probability, 1)}%`);
  const lead = [row.lead, make("small", "", ` ±${row.reach}`)];
  return make(
    "tr",
    row.card === opinion.played ? "laid" : "",
    make("td", "", chip(row.card)),
    make("td", "", bar, `${percent(row.probability, 0)}%`),
    make("td", "", row.result),
    make("td", row.standing, ...(row.card === opinion.choice ? [] : lead)),
  );
}

// Without an `opinion` of two moves or more, only the sentences are shown.
function drawOpinion(verdict, reasons = "", opinion = null) {
  if (opinion?.cards.length === 1) opinion = null;
  byId("verdict").textContent = verdict;
  byId("reasons").textContent = withSymbols(reasons);
  byId("estimates").hidden = !opinion;
  byId("measure").textContent = opinion?.measure;
  byId("against").textContent = opinion ? `vs ${nameOf(opinion.choice)}` : "";
  const ring = opinion?.played ? " The move made has a ring." : "";
  byId("method").textContent = opinion ? withSymbols(opinion.method) + ring : "";
  const rows = opinion?.cards.map((row) => estimateRow(row, opinion)) ?? [];
  byId("estimates").tBodies[0].replaceChildren(...rows);
}

// `keys` has a function for each key, in lower case.
function listenTo(keys) {
  document.onkeydown = (event) => {
    const act = keys[event.key.toLowerCase()];
    if (!act || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act(event);
  };
}
