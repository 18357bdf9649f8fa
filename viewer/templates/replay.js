"use strict";

const RANKS = [..."A23456789TJQK"];
// The selector after each symbol keeps phones from drawing it as an emoji.
const SUITS = { C: "♣\uFE0E", D: "♦\uFE0E", H: "♥\uFE0E", S: "♠\uFE0E" };
// For each table size, the side at which each seat sits, clockwise from seat 0.
const SIDES = {
  3: ["bottom", "top", "top"],
  4: ["bottom", "left", "top", "right"],
  5: ["bottom", "left", "top", "top", "right"],
  6: ["bottom", "left", "top", "top", "top", "right"],
  7: ["bottom", "left", "left", "top", "top", "right", "right"],
};

const byId = (id) => document.getElementById(id);
const game = JSON.parse(byId("game").textContent);
const END = game.moves.length + 1;
const differences = Object.keys(game.choices)
  .map(Number)
  .filter((number) => game.choices[number].choice !== game.moves[number - 1].card);
const handModes = [...document.getElementsByName("hands")];

// The move that is about to be made, counting from 1, or END.
let current = 1;

// Strings become text nodes, so an agent's name is never read as HTML.
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

const rankOf = (card) => card[0].replace("T", "10");
const nameOf = (card) => rankOf(card) + SUITS[card[1]];
const colourOf = (card) => ("DH".includes(card[1]) ? "red" : "");
const percent = (share, digits) => (100 * share).toFixed(digits);

function cardFace(card, states) {
  const index = make("span", "index", rankOf(card));
  index.dataset.suit = SUITS[card[1]];
  const face = make("div", `card ${colourOf(card)}`, index, make("span", "pip", SUITS[card[1]]));
  face.classList.add(...Object.keys(states).filter((state) => states[state]));
  face.dataset.card = card;
  return face;
}

function drawTable(laid, move) {
  const deck = Object.keys(SUITS).flatMap((suit) => RANKS.map((rank) => rank + suit));
  byId("table").replaceChildren(
    ...deck.map((card) =>
      cardFace(card, {
        gap: !laid.includes(card),
        latest: card === laid.at(-1),
        target: card === move?.card,
      }),
    ),
  );
}

function drawSeat(seat, laid, move) {
  const onTurn = seat === move?.seat;
  const mode = handModes.find((input) => input.checked).value;
  const faceUp = mode === "all" || (mode === "turn" && onTurn);
  const playable = game.choices[current]?.cards.map((row) => row.card) ?? [move?.card];
  const held = game.hands[seat].filter((card) => !laid.includes(card));
  const cards = held.map((card) =>
    faceUp
      ? cardFace(card, { playable: playable.includes(card), laying: card === move?.card })
      : make("div", "card back"),
  );
  const plate = make("div", "plate", make("span", "", seat), make("b", "", game.names[seat]));
  plate.title = `Seat ${seat}: ${game.names[seat]}`;
  const latest = game.moves.slice(0, current).findLast((turn) => turn.seat === seat);
  if (!held.length) plate.append(make("em", "", "wins"));
  else if (latest?.card === null) plate.append(make("em", "", "pass"));
  else plate.append(make("span", "", held.length === 1 ? "1 card" : `${held.length} cards`));
  const classes = onTurn || !held.length ? "seat on-turn" : "seat";
  return make("div", classes, plate, make("div", "hand", ...cards));
}

function estimateRow(row, move) {
  const bar = make("span", "bar");
  bar.style.setProperty("--share", `${percent(row.probability, 1)}%`);
  const reach = make("small", "", ` ±${percent((row.high - row.low) / 2, 1)}`);
  return make(
    "tr",
    row.card === move.card ? "laid" : "",
    make("td", "", make("span", `chip ${colourOf(row.card)}`, nameOf(row.card))),
    make("td", "", bar, `${percent(row.probability, 0)}%`),
    make("td", "", `${percent(row.win_rate, 1)}%`, reach),
  );
}

function verdict(move, weighed, differs) {
  if (!move) return "The game is over.";
  if (!weighed) return move.card ? "It has no other playable card." : "It has no playable card.";
  return `${game.agent} would lay ${nameOf(weighed.choice)} ${differs ? "instead" : "too"}.`;
}

function drawPanel(move) {
  const { seat, card } = move ?? game.moves.at(-1);
  const deed = !move ? "wins" : card ? `lays ${nameOf(card)}` : "passes";
  byId("counter").textContent = move ? `Move ${current} of ${END - 1}` : "The end";
  byId("status").textContent = `Seat ${seat}, ${game.names[seat]}, ${deed}`;

  const weighed = game.choices[current];
  const differs = differences.includes(current);
  byId("verdict").textContent = verdict(move, weighed, differs);
  byId("verdict").classList.toggle("differs", differs);
  byId("estimates").hidden = byId("method").hidden = !weighed;
  const rows = weighed?.cards.map((row) => estimateRow(row, move)) ?? [];
  byId("estimates").tBodies[0].replaceChildren(...rows);
  for (const button of byId("differences").children) {
    button.setAttribute("aria-current", Number(button.textContent) === current);
  }
}

function show(number = current) {
  current = Math.min(Math.max(number, 1), END);
  const move = game.moves[current - 1];
  const laid = game.moves.slice(0, current - 1).flatMap((turn) => turn.card ?? []);
  drawTable(laid, move);
  for (const side of document.querySelectorAll(".side")) side.replaceChildren();
  SIDES[game.names.length].forEach((side, seat) => byId(side).append(drawSeat(seat, laid, move)));
  drawPanel(move);
  byId("slider").value = current;
  byId("first").disabled = byId("back").disabled = current === 1;
  byId("last").disabled = byId("forward").disabled = current === END;
}

function cycleHands() {
  const chosen = handModes.findIndex((input) => input.checked);
  handModes[(chosen + 1) % handModes.length].checked = true;
  show();
}

const KEYS = {
  Home: () => show(1),
  End: () => show(END),
  ArrowLeft: () => show(current - 1),
  ArrowRight: () => show(current + 1),
  ArrowUp: () => show(differences.findLast((number) => number < current)),
  ArrowDown: () => show(differences.find((number) => number > current)),
  h: cycleHands,
  H: cycleHands,
};

function start() {
  document.title = `Sevens: ${game.title}`;
  byId("title").textContent = game.title;
  byId("method").textContent =
    `Wins, with a 95% interval, are over ${game.redeals.toLocaleString("en")} redeals of the ` +
    "cards that this seat cannot see, played out by heuristics.";
  byId("summary").textContent =
    `${game.agent} would have played otherwise at ${differences.length} of ` +
    `${Object.keys(game.choices).length} choices${differences.length ? ", at moves:" : "."}`;
  for (const number of differences) {
    const button = make("button", "", number);
    button.onclick = () => show(number);
    byId("differences").append(button);
    const tick = make("i", "");
    tick.style.left = `${(100 * (number - 1)) / (END - 1)}%`;
    byId("ticks").append(tick);
  }
  byId("felt").dataset.players = game.names.length;
  byId("slider").max = END;
  byId("slider").oninput = (event) => show(Number(event.target.value));
  byId("hands").onchange = () => show();
  byId("first").onclick = KEYS.Home;
  byId("back").onclick = KEYS.ArrowLeft;
  byId("forward").onclick = KEYS.ArrowRight;
  byId("last").onclick = KEYS.End;
  document.onkeydown = (event) => {
    if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    KEYS[event.key]();
  };
  window.onhashchange = () => show(parseInt(location.hash.slice(1)) || 1);
  window.onhashchange();
}

start();
