// Stepping through a recorded game.

const game = JSON.parse(byId("game").textContent);
const END = game.moments.length;
const handModes = [...document.getElementsByName("hands")];

// The move that is about to be made, counting from 1, or END.
let current = 1;

const mode = () => handModes.find((input) => input.checked).value;
const followed = () => Number(byId("followed").value);
// A person's own replay calls the players what the live table did, and not by their seats.
const isOwn = game.names[game.viewer] === "you";
const plates = isOwn ? numbered(game.names) : { names: game.names, label: String };
const shortName = (seat) => (isOwn ? game.names[seat] : `seat ${seat}`);

// A sentence about a seat, from the words that follow a name and those that follow "You".
function about(seat, its, yours) {
  if (!isOwn) return `Seat ${seat}, ${game.names[seat]}, ${its}`;
  return seat === game.viewer ? `You ${yours}` : `${game.names[seat]} ${its}`;
}

function isFaceUp(seat, turn) {
  return { all: true, seat: seat === followed(), turn: seat === turn, none: false }[mode()];
}

// An opinion names the mover's cards, so it is shown only with them.
function shownChoices() {
  return Object.keys(game.choices)
    .map(Number)
    .filter((number) => isFaceUp(game.moments[number - 1].turn, game.moments[number - 1].turn));
}

const differs = (number) => game.choices[number].choice !== game.choices[number].played;
const differences = () => shownChoices().filter(differs);

function costOf(opinion) {
  const row = playedRow(opinion);
  const made = row.card === "pass" ? "The pass" : nameOf(row.card);
  const points = `${percent(Math.abs(row.lead), 1)} ${reachOf(row)} points of win rate`;
  return {
    worse: `${made} cost ${points}.`,
    better: `${made} was better, by ${points}.`,
    close: `${made} did about as well.`,
  }[standingOf(row)];
}

function drawPanel(moment, move) {
  const before = moment.mover === null ? "" : ` · ${shortName(moment.mover)} ${latestDeed(moment)}`;
  const over = moment.turn === null;
  byId("counter").textContent = (over ? "The end" : `Move ${current} of ${END - 1}`) + before;
  const deed = !move ? "is to play" : move === "pass" ? "passes" : `lays ${nameOf(move)}`;
  byId("status").textContent = over
    ? about(winnerOf(moment), "wins", "win")
    : about(moment.turn, deed, move ? toDo(move) : "are to play");

  const opinion = move && game.choices[current];
  byId("reasons").className = opinion ? standingOf(playedRow(opinion)) : "";
  if (over) drawOpinion("The game is over.");
  else if (!move) drawOpinion("Its hand is hidden.");
  else if (!opinion) drawOpinion(move === "pass" ? "No card is playable." : "There is no choice.");
  else {
    const would = `${game.agent} would ${toDo(opinion.choice)}`;
    if (differs(current)) drawOpinion(`${would} instead.`, costOf(opinion), game.agent, opinion);
    else drawOpinion(`${would} too.`, "", game.agent, opinion);
  }
  for (const button of byId("differences").children) {
    button.setAttribute("aria-current", Number(button.textContent) === current);
  }
}

function drawDifferences() {
  const numbers = differences();
  byId("overview").hidden = mode() === "none";
  byId("kinds").hidden = !numbers.length;
  byId("summary").textContent =
    `${game.agent} would have played otherwise at ${numbers.length} of ` +
    `${counted(shownChoices().length, "choice", "choices")}${numbers.length ? ", at moves:" : "."}`;
  byId("differences").replaceChildren();
  byId("ticks").replaceChildren();
  for (const number of numbers) {
    const row = playedRow(game.choices[number]);
    const standing = standingOf(row);
    const button = make("button", standing, number);
    button.dataset.lead = standing === "close" ? "≈" : signed(row.lead, 1);
    button.onclick = () => show(number);
    byId("differences").append(button);
    const tick = make("i", standing);
    tick.style.left = `${(100 * (number - 1)) / (END - 1)}%`;
    tick.style.setProperty("--points", standing === "close" ? 0 : 100 * Math.abs(row.lead));
    byId("ticks").append(tick);
  }
}

function show(number = current, moving = false) {
  current = Math.min(Math.max(number, 1), END);
  const moment = game.moments[current - 1];
  const faceUp = (seat) => isFaceUp(seat, moment.turn);
  // A card that comes from a hidden hand is not named until it lies on the table.
  const move = faceUp(moment.turn) ? game.moments[current]?.seats[moment.turn].latest : undefined;
  const bottom = mode() === "seat" ? followed() : 0;
  drawFelt(moment, { ...plates, bottom, faceUp, laying: move, moving });
  drawPanel(moment, move);
  byId("slider").value = current;
  byId("first").disabled = byId("back").disabled = current === 1;
  byId("last").disabled = byId("forward").disabled = current === END;
  writeAddress();
}

// The address is #20 for move 20, and then &seat=2, &hands=turn or &hands=none.
function writeAddress() {
  const hands = { all: "", seat: `&seat=${followed()}` }[mode()] ?? `&hands=${mode()}`;
  try {
    history.replaceState(null, "", `#${current}${game.viewer === null ? hands : ""}`);
  } catch {
    // In a notebook's frame the page has no address.
  }
}

function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const seat = game.viewer ?? address.get("seat");
  const wanted = seat === null ? (address.get("hands") ?? "all") : "seat";
  (handModes.find((input) => input.value === wanted) ?? handModes.at(-1)).checked = true;
  byId("followed").value = Object.hasOwn(game.names, seat) ? seat : 0;
  drawDifferences();
  show(parseInt(location.hash.slice(1)) || 1);
}

function chooseHands(input) {
  if (game.viewer !== null) return;
  input.checked = true;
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
  h: () => chooseHands(handModes[handModes.findIndex((input) => input.checked) + 1] ?? handModes[0]),
};

function start() {
  document.title = `Sevens: ${game.title}`;
  const seenBy = game.viewer === null ? "" : `, as ${shortName(game.viewer)} saw it`;
  byId("title").textContent = game.title + seenBy;
  byId("hands").hidden = game.viewer !== null;
  byId("followed").append(...game.names.map((_, seat) => make("option", "", seat)));
  for (const input of handModes) input.onchange = () => chooseHands(input);
  byId("followed").onchange = () => chooseHands(handModes.find((input) => input.value === "seat"));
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
