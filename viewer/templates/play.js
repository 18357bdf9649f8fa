// A live game. The server plays it; this shows its moments one by one, and sends the person's moves.

// How long a turn is shown. Once the person has a place, the others hurry.
const TURN_MS = 550;
const HURRIED_MS = 200;
// How long a turn is shown that comes with a sentence to read.
const READING_MS = 1800;
const LOGGED_MOVES = 7;
const COSTLIEST = 3;

// The server's latest answer, and which of its moments is on the table.
let state = null;
let shown = 0;
// While a request is under way or its moves are being shown, input is ignored.
let busy = false;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const nameAt = (seat) => (seat === state.viewer ? "You" : state.names[seat]);
const isOver = () => state.moments[shown].turn === null;
const legal = () => (busy || !state ? [] : state.moments[shown].legal);

// With a `body`, the request acts on the position that is shown.
async function ask(path, body) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ position: state.position, ...body }),
  };
  const response = await fetch(path + location.search, post).catch(() => {
    throw new Error("The table has closed. Start it again with sevens play --web.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function statusOf(moment) {
  if (moment.turn === state.viewer) return moment.legal[0] === "pass" ? "You must pass" : "Your turn";
  if (moment.turn !== null) return `${nameAt(moment.turn)} is to play`;
  const { place } = moment.seats[state.viewer];
  if (place === 1) return "You win!";
  return `${nameAt(winnerOf(moment))} wins.${place ? ` You came ${ordinal(place)}.` : ""}`;
}

// What the person can do now, or why the game is over.
function whyOf(moment) {
  if (moment.turn !== state.viewer) return moment.ending;
  const tap = matchMedia("(hover: none)").matches ? "Tap" : "Click";
  return moment.legal[0] === "pass" ? moment.duty : `${tap} a raised card to lay it. ${moment.duty}`;
}

// What has happened since the person's last card stays until their next. So does their own place.
function newsOf(moments) {
  const isOwn = (moment) => moment.mover === state.viewer;
  const since = moments.findLastIndex((moment) => isOwn(moment) && !moment.event);
  const told = moments.slice(since + 1).filter((moment) => moment.event);
  const own = told.findLast(isOwn);
  if (isOver()) return own?.seats[state.viewer].place > 1 ? [own] : [];
  return told.filter((moment, n) => (isOwn(moment) ? moment === own : n >= told.length - 2));
}

function drawMoment(index, moving = false) {
  shown = index;
  const moment = state.moments[shown];
  const faceUp = (seat) => seat === state.viewer;
  const { deck, viewer: bottom } = state;
  drawFelt(moment, { ...numbered(state.names), deck, bottom, faceUp, targets: moment.legal, moving });
  byId("title").textContent = `game ${state.number} (${state.rules})`;
  byId("counter").textContent = isOver() ? "The end" : `Move ${shown + 1}`;
  byId("status").textContent = statusOf(moment);
  byId("why").textContent = whyOf(moment);
  const news = newsOf(state.moments.slice(0, shown + 1));
  byId("news").replaceChildren(...news.map(({ event }) => make("p", "", event)));
  const latest = state.moments.slice(1, shown + 1).slice(-LOGGED_MOVES).reverse();
  const lines = latest.map((each) => make("li", "", `${nameAt(each.mover)} ${latestDeed(each)}`));
  byId("log").replaceChildren(...lines);
}

function moveButton(move, index) {
  const key = move === "pass" ? "P" : index + 1;
  const button = make("button", "action", make("kbd", "", key), chip(move));
  button.dataset.move = move;
  return button;
}

function drawControls() {
  document.body.ariaBusy = busy;
  byId("moves").replaceChildren(...legal().map(moveButton));
  const ended = !busy && state !== null && isOver();
  byId("hint").ariaDisabled = !legal().length; // A disabled button would lose the focus.
  byId("hint").hidden = ended;
  byId("deal").hidden = !(ended && state.has_more);
}

function drawScore() {
  const entries = state.score.map(([name, score]) =>
    make("span", "", `${numberIn(name) ?? name}:`, make("em", "", score)),
  );
  byId("score").replaceChildren(make("span", "", "Score"), ...entries);
}

function replayLink(words, move = 1) {
  const link = make("a", "", words);
  link.href = `/replay/${state.number}${location.search}#${move}`;
  return link;
}

async function drawReview() {
  drawOpinion("Looking over your moves…");
  const { choices } = await ask(`/review/${state.number}`);
  const costly = Object.entries(choices)
    .map(([move, opinion]) => ({ move, opinion, row: playedRow(opinion) }))
    .filter(({ row }) => row.standing === "worse")
    .sort((one, other) => other.row.weight - one.row.weight)
    .slice(0, COSTLIEST);
  const lines = costly.map(({ move, opinion, row }) => {
    const words =
      `: you ${did(row.card)} where ${state.adviser} would ${toDo(opinion.choice)}. ` +
      `That cost ${row.amount}.`;
    return make("p", "", replayLink(`Move ${move}`, move), words);
  });
  const none = Object.keys(choices).length
    ? `None of your moves was clearly worse than ${state.adviser}'s.`
    : "You had no choice in this game.";
  drawOpinion(costly.length ? "The moves that cost you most" : none, state.faults.join(" "));
  byId("review").replaceChildren(...lines, make("p", "", replayLink("Watch the replay")));
  if (!state.has_more) byId("review").append(make("p", "", "That was the last game."));
}

// Show the moments of `next` from the index `from` on, or just its last one.
async function advance(next, from = next.moments.length - 1) {
  const last = next.moments.length - 1;
  const first = stillness.matches ? last : from;
  const continues = next.number === state?.number && first === shown + 1;
  state = next;
  byId("review").replaceChildren();
  drawOpinion("");
  drawMoment(first, continues);
  while (shown < last) {
    const { event, seats } = state.moments[shown];
    await pause(event ? READING_MS : seats[state.viewer].place ? HURRIED_MS : TURN_MS);
    drawMoment(shown + 1, true);
  }
  drawScore();
  if (isOver()) await drawReview();
}

async function exclusively(work) {
  if (busy) return;
  const focused = document.activeElement.dataset.move;
  busy = true;
  drawControls();
  try {
    await work();
  } catch (error) {
    // Another tab may have played on.
    await ask("/state").then(advance).catch(() => {});
    drawOpinion(error.message);
  }
  busy = false;
  drawControls();
  [...byId("moves").children].find((button) => button.dataset.move === focused)?.focus();
}

function play(move) {
  if (!legal().length || !move) return;
  if (!legal().includes(move)) {
    const refusal = state.why_not[move] ?? "You may not pass while a card fits.";
    return byId("news").replaceChildren(make("p", "", withSymbols(refusal)));
  }
  exclusively(async () => advance(await ask("/move", { move }), shown + 1));
}

function deal() {
  if (!byId("deal").hidden) exclusively(async () => advance(await ask("/deal", {}), 0));
}

function hint() {
  if (!legal().length) return;
  exclusively(async () => {
    drawOpinion(`Asking ${state.adviser}…`);
    const { reasons, opinion } = await ask("/hint", {});
    const verdict = `${state.adviser} would ${toDo(opinion.choice)}.`;
    drawOpinion(verdict, reasons, opinion);
  });
}

function focusMove(step) {
  const buttons = [...byId("moves").children];
  const at = buttons.indexOf(document.activeElement);
  buttons.at(at < 0 ? Math.min(step, 0) : (at + step) % buttons.length)?.focus();
}

function start() {
  // The second half of a double click would land on whatever has taken the first one's place.
  const once = (act) => (event) => event.detail > 1 || event.repeat || act(event);
  byId("moves").onclick = once(({ target }) => play(target.closest("button")?.dataset.move));
  byId("bottom").onclick = once(({ target }) => play(target.closest(".card")?.dataset.card));
  byId("deal").onclick = once(deal);
  byId("hint").onclick = once(hint);
  const layNumbered = once(({ key }) => legal()[key - 1] === "pass" || play(legal()[key - 1]));
  listenTo({
    ...Object.fromEntries([..."12345678"].map((digit) => [digit, layNumbered])),
    p: once(() => play("pass")),
    h: once(hint),
    n: once(deal),
    arrowleft: () => focusMove(-1),
    arrowright: () => focusMove(1),
  });
  exclusively(async () => {
    const first = await ask("/state");
    await advance(first, first.has_moved ? undefined : 0);
  });
}

start();
