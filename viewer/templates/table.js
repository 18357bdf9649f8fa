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
const signed = (share, digits) => (share < 0 ? "−" : "+") + percent(Math.abs(share), digits);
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
  return did(latest) + (out ? " and went out" : place ? ` and came ${ordinal(place)}` : "");
}

function plate(label, name, seat) {
  const facts = make("div", "facts");
  if (seat.size) facts.append(make("span", "", counted(seat.size, "card", "cards")));
  if (seat.place) {
    facts.append(make("em", "", `${seat.out ? "out, " : ""}${ordinal(seat.place)} place`));
  } else if (seat.passes_left !== null) {
    const left = counted(seat.passes_left, "pass", "passes");
    facts.append(make("span", "", left, make("span", "wide", " left")));
  }
  const who = make("div", "who", make("span", "", label), make("b", "", name));
  if (seat.latest === "pass" && !seat.place) who.append(make("em", "passed", "passed"));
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

// `look` has the seats' `names`, the seat at the `bottom`, and the card that the mover is `laying`.
// Its functions `label` and `faceUp` take a seat. With `moving`, the new cards fly to the table
// from the moment that is now drawn, which must be the one before.
function drawFelt(moment, look) {
  const flights = look.moving && !stillness.matches ? takeOffs(moment) : [];
  const players = moment.seats.length;
  const latest = moment.seats[moment.mover]?.latest;
  byId("felt").dataset.players = players;
  byId("table").replaceChildren(...tableCards(moment, look.laying, latest));
  for (const side of document.querySelectorAll(".side")) side.replaceChildren();
  SIDES[players].forEach((side, offset) =>
    byId(side).append(seatBox(moment, (look.bottom + offset) % players, look)),
  );
  byId("stranded-key").hidden = moment.seats[0].passes_left === null;
  for (const [card, from] of flights) fly(card, from);
}

// How a move compares with the agent's choice, by the interval of its lead on the same redeals.
const standingOf = (row) => (row.lead_high < 0 ? "worse" : row.lead_low > 0 ? "better" : "close");
const playedRow = (opinion) => opinion.cards.find((row) => row.card === opinion.played);
const reachOf = (row) => `±${percent((row.lead_high - row.lead_low) / 2, 1)}`;

function estimateRow(row, opinion) {
  const bar = make("span", "bar");
  bar.style.setProperty("--share", `${percent(row.probability, 1)}%`);
  const lead = [signed(row.lead, 1), make("small", "", ` ${reachOf(row)}`)];
  return make(
    "tr",
    row.card === opinion.played ? "laid" : "",
    make("td", "", chip(row.card)),
    make("td", "", bar, `${percent(row.probability, 0)}%`),
    make("td", "", `${percent(row.win_rate, 1)}%`),
    make("td", standingOf(row), ...(row.card === opinion.choice ? [] : lead)),
  );
}

function methodOf(agent, { choice, played, redeals, best_place, cast }) {
  const goal = best_place > 1 ? `comes ${ordinal(best_place)}, the best place left,` : "wins";
  return (
    `Probability is how much ${agent} favours a move. Wins is how often the move ${goal} ` +
    `in ${redeals.toLocaleString("en")} deals of the unseen cards, played out with ${cast}. ` +
    `The last column is its lead over ${nameOf(choice)} on the same deals, with a 95% interval.` +
    (played ? " The move made has a ring." : "")
  );
}

// Without an `opinion` of two moves or more, only the sentences are shown.
function drawOpinion(verdict, reasons = "", agent = "", opinion = null) {
  if (opinion?.cards.length === 1) opinion = null;
  byId("verdict").textContent = verdict;
  byId("reasons").textContent = reasons;
  byId("estimates").hidden = !opinion;
  byId("against").textContent = opinion ? `vs ${nameOf(opinion.choice)}` : "";
  byId("method").textContent = opinion ? methodOf(agent, opinion) : "";
  const rows = opinion?.cards.map((row) => estimateRow(row, opinion)) ?? [];
  byId("estimates").tBodies[0].replaceChildren(...rows);
}

// `keys` has a function for each key, in lower case. Lists and radio buttons keep their own keys.
function listenTo(keys) {
  document.onkeydown = (event) => {
    const key = event.key.toLowerCase();
    const taken = key.length > 1 && event.target.matches("select, [type=radio]");
    if (!keys[key] || taken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[key](event);
  };
}
