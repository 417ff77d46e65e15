// An item stays on screen until the server has said that its rating is saved.

// A press this soon after an item is drawn, or after a press that was not taken, was meant for something else.
const SETTLE_MS = 500;
const RETRY_MS = 2000;
const RECOUNT_MS = 10000;
const TIMEOUT_MS = 15000;

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const address = new URL(location);
const rater = (address.searchParams.get("rater") ?? "").trim();

let current = null;
let ahead = null;
let isOpen = false;
let isRendered = false;
let lastMark = null;
let wasRefused = false;
let strayAt = 0;
let isPastTheDraw = false;
let draw = {};
// The choices made so far on a card that asks several questions.
let marks = [];
// The numbers of those that have not been saved yet, the latest last.
let unsaved = [];
// Counts what has been put on screen or taken off it, so that a slow load cannot open a later card.
let showing = 0;
// Answers and undos take turns, so an undo always follows the answer that it is meant for.
let turn = Promise.resolve();
let waiting = 0;
let undoing = 0;

function inTurn(work) {
  waiting += 1;
  turn = turn.then(work).finally(() => (waiting -= 1));
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

async function post(action, message) {
  const response = await fetch(action, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ rater, past_the_draw: isPastTheDraw, ...message }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status === 400 || response.status === 409) return response.json();
  if (!response.ok) throw new Error(response.status === 403 ? "Open the newest link that you were given." : "");
  const reply = await response.json();
  byId("count").textContent = `${reply.rater}: ${reply.done.toLocaleString("en")} done, ${reply.remaining.toLocaleString("en")} to go.`;
  // A look ahead may have left before the latest answer, and so know nothing of it.
  if (action !== "next" || !message.besides) lastMark = reply.last;
  draw = reply;
  byId("undo").disabled = !reply.last && !unsaved.length;
  return reply;
}

async function postUntilHeard(action, message, meanwhile) {
  for (let isRepeat = false; ; isRepeat = true) {
    try {
      const reply = await post(action, message);
      if (isRepeat) notify("");
      return { ...reply, isRepeat };
    } catch (error) {
      notify(`${meanwhile} Trying again; keep this page open. ${error.name === "Error" ? error.message : ""}`);
      await pause(RETRY_MS);
    }
  }
}

function partOf(part, title) {
  if (part.speaker) return element("p", { className: "speaker" }, part.speaker);
  if (part.image) {
    const image = element("img", { src: `images/${part.image}`, alt: "An image that has not loaded." });
    image.onclick = () => {
      byId("zoom").querySelector("img").src = image.src;
      byId("zoom").querySelector("h2").textContent = title;
      byId("zoom").showModal();
    };
    return image;
  }
  if (!isRendered || part.html === null) return element("div", { className: "raw", textContent: part.text });
  return element("div", { innerHTML: part.html });
}

function drawPanels() {
  for (const id of ["context", "responses"]) {
    const panels = (current?.[id] ?? []).map((panel) =>
      element("section", {}, element("h2", {}, panel.title), ...panel.parts.map((part) => partOf(part, panel.title))),
    );
    byId(id).replaceChildren(...panels);
  }
}

// The keys belong to the first question that has no answer yet.
function drawQuestions() {
  const active = current?.questions.findIndex((_, number) => !marks[number]);
  const rows = (current?.questions ?? []).map((question, number) => {
    const buttons = question.choices.map((choice) => {
      const key = element("kbd", {}, choice.key.toUpperCase());
      const button = element("button", { onclick: () => mark(number, choice.name), disabled: !isOpen }, `${choice.label} `, key);
      if (number === active) button.dataset.key = choice.key;
      button.ariaPressed = marks[number] === choice.name;
      return button;
    });
    const row = element("div", { className: `row of-${buttons.length}` }, ...buttons);
    return question.text ? element("div", { className: `criterion ${number === active ? "active" : ""}` }, element("p", {}, question.text), row) : row;
  });
  byId("choices").replaceChildren(...rows);
  byId("choices").querySelector(".active")?.scrollIntoView({ block: "nearest" });
}

function mark(number, name) {
  if (!isOpen) return;
  marks[number] = name;
  unsaved = [...unsaved.filter((each) => each !== number), number];
  byId("undo").disabled = false;
  if (current.questions.every((_, each) => marks[each])) rate(marks);
  else drawQuestions();
}

function setOpen(value) {
  isOpen = value;
  byId("skip").disabled = byId("flag").disabled = !value;
  drawQuestions();
}

function farewell() {
  if (!draw.drawn || isPastTheDraw) return "Nothing is left for you to rate. Thank you.";
  const rest = draw.drawn_lacking ? `${draw.drawn_lacking} of its ${draw.drawn} items still need other raters, or a repair.` : "Thank you.";
  return `${draw.drawn_lacking ? "Your part of the" : "The"} drawn sample is done. ${rest}`;
}

// No rating is taken until every image is there. An item whose image never loads can be skipped or flagged.
async function imagesLoaded(own) {
  for (let attempt = 1; own === showing; attempt += 1) {
    const images = [...document.querySelectorAll("main img")];
    const results = await Promise.allSettled(images.map((image) => image.decode()));
    const failed = images.filter((_, number) => results[number].status === "rejected");
    if (own !== showing) return;
    if (!failed.length) return attempt > 1 && notify("");
    notify("An image has not loaded. Trying again; if it never does, flag this item.");
    byId("skip").disabled = byId("flag").disabled = false;
    await pause(RETRY_MS);
    for (const image of failed) image.src = `${image.src.split("?")[0]}?attempt=${attempt}`;
  }
}

async function show(card) {
  const own = (showing += 1);
  [current, marks, unsaved] = [card, [...(card?.marks ?? [])], []];
  byId("question").textContent = card?.title ?? farewell();
  byId("go-on").hidden = Boolean(card) || !draw.drawn || isPastTheDraw;
  byId("skipped").hidden = !card?.was_skipped;
  Object.assign(byId("hint"), { textContent: card?.hint ?? "", className: card?.is_criterion ? "prominent" : "" });
  setOpen(false);
  drawPanels();
  scrollTo(0, 0);
  if (!card) return;
  loadAhead(card);
  await imagesLoaded(own);
  await openOnceQuiet(own);
}

// A burst of keys is taken whole or not at all, so that no mark can land on the wrong question.
async function openOnceQuiet(own) {
  await pause(SETTLE_MS);
  while (performance.now() - strayAt < SETTLE_MS) await pause(50);
  if (own === showing) setOpen(true);
}

function press(key) {
  const button = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (button && !button.disabled) return button.click();
  if (key.length > 1 || key === " " || (current?.questions.length ?? 0) < 2) return;
  strayAt = performance.now();
  if (!waiting && !undoing) notify("That key was not taken. Go on from the question that is highlighted.");
  if (isOpen) {
    setOpen(false);
    openOnceQuiet(showing);
  }
}

// Until an undo has been heard, nothing else goes on screen.
function showUnlessUndoing(card) {
  if (!undoing) show(card);
}

async function loadAhead(card) {
  ahead = null;
  const reply = await post("next", { count: 1, besides: [card.key] }).catch(() => null);
  if (current !== card) return;
  ahead = reply?.cards?.[0] ?? null;
  for (const panel of [...(ahead?.context ?? []), ...(ahead?.responses ?? [])]) {
    for (const part of panel.parts) if (part.image) new Image().src = `images/${part.image}`;
  }
}

async function showNext() {
  const reply = await postUntilHeard("next", { count: 1 }, "The server cannot be reached.");
  if (reply.problem) notify(reply.problem);
  else showUnlessUndoing(reply.cards[0] ?? null);
}

function rate(choice, note = "") {
  if (!current || (Array.isArray(choice) ? !isOpen : byId(choice).disabled)) return;
  const card = current;
  showing += 1;
  setOpen(false);
  unsaved = [];
  byId("undo").disabled = false;
  inTurn(async () => {
    const message = { key: card.key, shown: card.shown, wording: card.wording, choice, note, besides: ahead ? [ahead.key] : [] };
    const reply = await postUntilHeard("rate", message, "Not saved yet: the server cannot be reached.");
    const wasThere = !reply.problem && !reply.is_new && !reply.isRepeat;
    notify(reply.problem ?? (wasThere ? "You had already given that answer, in another tab. It counts once." : ""));
    wasRefused = Boolean(reply.problem);
    if (ahead && reply.still_open?.includes(ahead.key)) showUnlessUndoing(ahead);
    else await showNext();
  });
}

function undo() {
  if (unsaved.length) {
    marks[unsaved.pop()] = null;
    return drawQuestions();
  }
  showing += 1;
  undoing += 1;
  setOpen(false);
  inTurn(async () => {
    const key = !wasRefused && lastMark;
    wasRefused = false;
    const reply = key && (await postUntilHeard("undo", { key }, "Not undone yet: the server cannot be reached."));
    notify(reply ? (reply.problem ?? `Took back ${reply.taken_back}.`) : "There was nothing to undo: your last answer was not saved.");
    undoing -= 1;
    showUnlessUndoing(reply?.undone ?? current);
  });
}

function flag() {
  const note = prompt("What is wrong with this item? The owner of the data will see it.");
  if (note !== null) rate("flag", note.slice(0, 2000));
}

function recount() {
  if (waiting || document.hidden) return;
  if (current) post("next", {}).catch(() => null);
  else inTurn(showNext);
}

if (rater) {
  byId("desk").hidden = false;
  byId("undo").onclick = undo;
  byId("skip").onclick = () => rate("skip");
  byId("flag").onclick = flag;
  byId("go-on").onclick = () => {
    isPastTheDraw = true;
    inTurn(showNext);
  };
  byId("zoom").onclick = () => byId("zoom").close();
  byId("rendered").onclick = () => {
    byId("rendered").ariaPressed = isRendered = !isRendered;
    drawPanels();
  };
  addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || byId("zoom").open) return;
    press(event.key.toLowerCase());
  });
  addEventListener("beforeunload", (event) => waiting && current && event.preventDefault());
  setInterval(recount, RECOUNT_MS);
  setOpen(false);
  inTurn(showNext);
} else {
  byId("welcome").hidden = false;
  byId("welcome").onsubmit = (event) => {
    event.preventDefault();
    address.searchParams.set("rater", event.target.rater.value.trim());
    location = address;
  };
}
