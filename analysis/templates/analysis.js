// Draws each habit's example positions.
const analysis = JSON.parse(byId("analysis").textContent);

function deed(agent, move, classes) {
  const words = move === "pass" ? [" passes"] : [" lays ", chip(move)];
  return make("p", classes, make("b", "", agent), ...words);
}

function exampleFigure(example) {
  const { hand, playable, first, second, hand_sizes, passes_left } = example;
  const faces = hand.map((card) =>
    cardFace(card, {
      playable: playable.includes(card),
      first: card === first,
      second: card === second,
    }),
  );
  const felt = make(
    "div",
    "felt",
    make("div", "runs", ...tableCards(example)),
    make("div", "held", ...faces),
  );
  const passes = passes_left === null ? "" : ` Passes left: ${passes_left}.`;
  const caption = make(
    "figcaption",
    "",
    deed(analysis.first, first, "first"),
    deed(analysis.second, second, "second"),
    make("p", "close", `The others hold ${hand_sizes.join(", ")} cards.${passes}`),
  );
  return make("figure", "", felt, caption);
}

document.querySelectorAll(".examples").forEach((place, habit) => {
  place.append(...analysis.examples[habit].map(exampleFigure));
});
