// What every page draws with: elements and cards.
"use strict";

const RANKS = [..."A23456789TJQK"];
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
function gap(rank, isTarget) {
  const place = make("div", isTarget ? "card gap target" : "card gap");
  place.dataset.rank = rankOf(rank);
  place.ariaHidden = true;
  return place;
}

// All 52 places, with the card that is `laying` and the `latest` one marked.
function tableCards({ table, stranded }, laying, latest) {
  const deck = Object.keys(SUITS).flatMap((suit) => RANKS.map((rank) => rank + suit));
  return deck.map((card) =>
    table.includes(card)
      ? cardFace(card, { latest: card === latest, stranded: stranded.includes(card) })
      : gap(card[0], card === laying),
  );
}
