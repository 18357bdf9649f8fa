// Stepping through a recorded game.

const game = JSON.parse(byId("game").textContent);
const END = game.moments.length;
const handButtons = [...document.querySelectorAll("#hands button")];

// The move that is about to be made, counting from 1, or END.
let current = 1;
// Which hands are face up: "all", "turn", "none", or a seat's number as text.
let hands = String(game.viewer ?? "all");

const followed = () => (Object.hasOwn(game.names, hands) ? Number(hands) : null);
// A person's own replay calls the players what the live table did, and not by their seats.
const isOwn = game.called[game.viewer] === "You";
const plates = isOwn ? numbered(game.names) : { names: game.names, label: String };

// A sentence about a seat, from the words that follow a name and those that follow "You".
function about(seat, its, yours) {
  if (!isOwn) return `Seat ${seat}, ${game.names[seat]}, ${its}`;
  return `${game.called[seat]} ${seat === game.viewer ? yours : its}`;
}

const isFaceUp = (seat, turn) => hands === "all" || seat === (hands === "turn" ? turn : followed());

// An opinion names the mover's cards, so it is shown only with them.
function shownChoices() {
  return Object.keys(game.choices)
    .map(Number)
    .filter((number) => isFaceUp(game.moments[number - 1].turn, game.moments[number - 1].turn));
}

function differs(number) {
  const { choice, played, might } = game.choices[number];
  return choice !== played && !might;
}
const differences = () => shownChoices().filter(differs);

function costOf(opinion) {
  const row = playedRow(opinion);
  const made = row.card === "pass" ? "The pass" : nameOf(row.card);
  return {
    worse: `${made} cost ${row.amount}.`,
    better: `${made} was better, by ${row.amount}.`,
    close: `${made} did about as well.`,
  }[row.standing];
}

function drawPanel(moment, move) {
  const over = moment.turn === null;
  byId("counter").textContent = over ? "The end" : `Move ${current} of ${END - 1}`;
  const before = moment.mover === null ? "" : `${game.called[moment.mover]} ${latestDeed(moment)}`;
  byId("why").textContent = moment.ending || (before && `At move ${current - 1}: ${before}.`);
  const deed = !move ? "is to play" : move === "pass" ? "passes" : `lays ${nameOf(move)}`;
  byId("status").textContent = over
    ? about(winnerOf(moment), "wins", "win")
    : about(moment.turn, deed, move ? toDo(move) : "are to play");

  const opinion = move && game.choices[current];
  byId("reasons").className = opinion ? playedRow(opinion).standing : "";
  if (over) drawOpinion("The game is over.");
  else if (!move) drawOpinion("Its hand is hidden.");
  else if (!opinion) drawOpinion(move === "pass" ? "No card is playable." : "There is no choice.");
  else {
    const would = `${game.agent} would ${toDo(opinion.choice)}`;
    if (differs(current)) drawOpinion(`${would} instead.`, costOf(opinion), opinion);
    else if (opinion.might) drawOpinion(`${game.agent} draws its move, and might do the same.`, "", opinion);
    else drawOpinion(`${would} too.`, "", opinion);
  }
  for (const button of byId("differences").children) {
    button.setAttribute("aria-current", Number(button.textContent) === current);
  }
}

function drawDifferences() {
  const numbers = differences();
  byId("overview").hidden = hands === "none";
  byId("summary").textContent =
    `${game.agent} differs at ${numbers.length} of ` +
    `${counted(shownChoices().length, "choice", "choices")}${numbers.length ? ", in moves:" : "."}`;
  byId("differences").replaceChildren();
  byId("ticks").replaceChildren();
  for (const number of numbers) {
    const row = playedRow(game.choices[number]);
    const { standing } = row;
    const button = make("button", standing, number);
    button.dataset.lead = standing === "close" ? "≈" : row.lead;
    button.onclick = () => show(number);
    byId("differences").append(button);
    const tick = make("i", standing);
    tick.style.left = `${(100 * (number - 1)) / (END - 1)}%`;
    tick.style.setProperty("--points", standing === "close" ? 0 : row.weight);
    byId("ticks").append(tick);
  }
}

function show(number = current, moving = false) {
  current = Math.min(Math.max(number, 1), END);
  const moment = game.moments[current - 1];
  const faceUp = (seat) => isFaceUp(seat, moment.turn);
  // A card that comes from a hidden hand is not named until it lies on the table.
  const move = faceUp(moment.turn) ? game.moments[current]?.seats[moment.turn].latest : undefined;
  const look = { ...plates, deck: game.deck, bottom: followed() ?? 0, faceUp, moving };
  drawFelt(moment, { ...look, laying: move, targets: [move] });
  drawPanel(moment, move);
  byId("slider").value = current;
  byId("first").disabled = byId("back").disabled = current === 1;
  byId("last").disabled = byId("forward").disabled = current === END;
  writeAddress();
}

// The address is #20 for move 20, and then &seat=2, &hands=turn or &hands=none.
function writeAddress() {
  const which = hands === "all" || game.viewer !== null ? "" : followed() === null ? "hands" : "seat";
  try {
    history.replaceState(null, "", `#${current}${which && `&${which}=${hands}`}`);
  } catch {
    // In a notebook's frame the page has no address.
  }
}

// An address that names only a move leaves hidden hands hidden.
function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  current = parseInt(location.hash.slice(1)) || 1;
  chooseHands(address.get("seat") ?? address.get("hands") ?? hands);
}

function chooseHands(wanted) {
  if (game.viewer === null) hands = handButtons.some(({ value }) => value === wanted) ? wanted : "none";
  for (const button of handButtons) button.ariaPressed = button.value === hands;
  drawDifferences();
  show();
}

const KEYS = {
  home: () => show(1),
  end: () => show(END),
  arrowleft: () => show(current - 1),
  arrowright: () => show(current + 1, current < END),
  arrowup: () => show(differences().findLast((number) => number < current)),
  arrowdown: () => show(differences().find((number) => number > current)),
  h: () => chooseHands("none"),
};

function start() {
  document.title = `Sevens: ${game.title}`;
  const seenBy = game.viewer === null ? "" : `, as ${game.called[game.viewer].toLowerCase()} saw it`;
  byId("title").textContent = game.title + seenBy;
  for (const button of handButtons) button.onclick = () => chooseHands(button.value);
  byId("slider").max = END;
  byId("slider").oninput = (event) => show(Number(event.target.value));
  byId("first").onclick = KEYS.home;
  byId("back").onclick = KEYS.arrowleft;
  byId("forward").onclick = KEYS.arrowright;
  byId("last").onclick = KEYS.end;
  listenTo(KEYS);
  window.onhashchange = readAddress;
  readAddress();
}

start();
