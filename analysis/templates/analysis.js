// Draws each habit's example positions.
const analysis = JSON.parse(byId("analysis").textContent);

function deed(agent, move, classes, own, gaps) {
  const name = make("b", "", agent);
  if (move === "pass") return make("p", classes, name, " passes");
  const named = (cards) => cards.map(nameOf).join(" ");
  const behind = own.length ? `its own ${named(own)} behind it` : "nothing of its own behind it";
  const between = gaps.length ? `; ${gaps.length > 1 ? "gaps" : "gap"} ${named(gaps)}` : "";
  return make("p", classes, name, " lays ", chip(move), ` with ${behind}${between}`);
}

function exampleFigure(example) {
  const { hand, playable, first, second, hand_sizes, passes_left, own, gaps } = example;
  const marks = { own: own.flat(), missing: gaps.flat(), first: [first], second: [second] };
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
    drawTable(make("div", "runs"), analysis.deck, example, marks),
    make("div", "held", ...faces),
  );
  const passes = passes_left === null ? "" : ` Passes left: ${passes_left}.`;
  const caption = make(
    "figcaption",
    "",
    deed(analysis.first, first, "first", own[0], gaps[0]),
    deed(analysis.second, second, "second", own[1], gaps[1]),
    make("p", "close", `The others hold ${hand_sizes.join(", ")} cards.${passes}`),
  );
  return make("figure", "", felt, caption);
}

document.querySelectorAll(".examples").forEach((place, habit) => {
  place.append(...analysis.examples[habit].map(exampleFigure));
});
