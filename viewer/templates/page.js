// What every page draws with: elements and cards.
"use strict";

// The selector after each symbol keeps phones from drawing it as an emoji.
const SUITS = { C: "♣\uFE0E", D: "♦\uFE0E", H: "♥\uFE0E", S: "♠\uFE0E" };

const byId = (id) => document.getElementById(id);

// Strings become text nodes, so an agent's name is never read as HTML.
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

const rankOf = (card) => card[0].replace("T", "10");
const nameOf = (move) => (move === "pass" ? move : rankOf(move) + SUITS[move[1]]);
const colourOf = (move) => ("DH".includes(move[1]) ? "red" : "");
const chip = (move) => make("span", `chip ${colourOf(move)}`, nameOf(move));

function cardFace(card, states) {
  const index = make("span", "index", rankOf(card));
  index.dataset.suit = SUITS[card[1]];
  const face = make("div", `card ${colourOf(card)}`, index, make("span", "pip", SUITS[card[1]]));
  face.classList.add(...Object.keys(states).filter((state) => states[state]));
  face.dataset.card = card;
  return face;
}

// An empty place shows only its rank, so the page never names a card that is in a hidden hand.
function gap(card, marks) {
  const place = make("div", `card gap ${marks.join(" ")}`);
  place.dataset.rank = rankOf(card);
  if (card[0] === "7") place.dataset.suit = SUITS[card[1]];
  place.ariaHidden = true;
  return place;
}

// Fill `grid` with a place for each card of the deck. `marks` has the cards that get each class.
function drawTable(grid, { suits, ranks }, { table, stranded }, marks) {
  const places = suits.flatMap((suit) => ranks.map((rank) => rank + suit)).map((card) => {
    const classes = Object.keys(marks).filter((mark) => marks[mark].includes(card));
    if (!table.includes(card)) return gap(card, classes);
    return cardFace(card, { latest: classes.includes("latest"), stranded: stranded.includes(card) });
  });
  grid.style.gridTemplateColumns = `repeat(${ranks.length}, var(--w))`;
  grid.replaceChildren(...places);
  return grid;
}
