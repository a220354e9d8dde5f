"use strict";
// Only one page of rows is in the document, however many reels there are. The view is kept in the
// address, so that it can be bookmarked and is restored on the way back from a report.
const rowsOnAPage = 50;
const $ = id => document.getElementById(id);
const reels = JSON.parse($("reels").textContent);
const root = $("reels").dataset.root;
// These kinds concern a whole reel. The gravest is first.
const alarmKinds = ["failed", "fixity_mismatch", "unreadable", "damaged_result", "left_out"];
const noFindings = "no_findings";
const numbers = new Intl.NumberFormat("en");
const label = kind => kind.replaceAll("_", " ");
const counted = (count, thing) => `${numbers.format(count)} ${thing}${count === 1 ? "" : "s"}`;
const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// Texts become text nodes, so a name is never taken for markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function clockTime(seconds) {
  const whole = Math.round(seconds);
  const two = number => String(number).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

for (const reel of reels) {
  reel.alarms ??= [];
  reel.findings ??= [];
  reel.kinds = [...reel.alarms, ...reel.findings].map(([kind]) => kind);
  if (reel.kinds.length === 0 && reel.checked) reel.kinds.push(noFindings);
  reel.gravity = Math.max(0, ...reel.alarms.map(([kind]) => alarmKinds.length - alarmKinds.indexOf(kind)));
}
const byName = new Intl.Collator("en", { numeric: true }).compare;
reels.sort((one, other) => byName(one.name, other.name));

function searchText(reel) {
  const details = reel.alarms.map(([, , examples]) => examples[0][2]);
  const kinds = reel.kinds.filter(kind => kind !== noFindings);
  return reel.text ??= folded([reel.name, reel.reel, ...kinds, ...kinds.map(label), ...details].join("\n"));
}

function readView() {
  const stored = new URLSearchParams(location.hash.slice(1));
  return { search: stored.get("search") ?? "", kinds: stored.getAll("kind"), sort: stored.get("sort") ?? "",
           page: Number(stored.get("page")) || 1 };
}
let view = readView();

function storeView() {
  const stored = new URLSearchParams(view.kinds.map(kind => ["kind", kind]));
  if (view.search) stored.set("search", view.search);
  if (view.sort) stored.set("sort", view.sort);
  if (view.page > 1) stored.set("page", view.page);
  history.replaceState(null, "", `#${stored}`);
}

// While kinds are chosen, only their findings count.
function weight(reel) {
  const groups = view.kinds.length === 0 ? reel.findings
    : [...reel.alarms, ...reel.findings].filter(([kind]) => view.kinds.includes(kind));
  return (view.kinds.length === 0 ? reel.gravity * 1e9 : 0) + groups.reduce((sum, [, count]) => sum + count, 0);
}

// By default the reels with alarms come first. Reels without a value always come last.
function sorted(list) {
  const column = view.sort.replace("-", "");
  const sign = view.sort.startsWith("-") ? -1 : 1;
  if (column === "name") return sign > 0 ? list : list.reverse();
  const key = column === "findings" ? weight : column ? reel => reel[column] : reel => -reel.gravity;
  const keyed = list.map(reel => [sign * key(reel), reel]);
  keyed.sort(([one], [other]) => Number.isNaN(one) - Number.isNaN(other) || one - other || 0);
  return keyed.map(([, reel]) => reel);
}

const placeLink = ([shot, place], report) => report && shot ? element("a", { href: `${report}#shot-${shot}` }, place) : place;
const theRest = ([, count, examples]) => count > examples.length && `and ${numbers.format(count - examples.length)} more`;

function alarmLine(group, report) {
  const [kind, , examples] = group;
  const details = [...new Set(examples.map(([, , detail]) => detail))].join("; ");
  const places = [...examples.map(example => placeLink(example, report)), theRest(group)].filter(Boolean);
  return element("p", {}, element("span", { className: "kind alarm" }, label(kind)), details,
                 ...places.flatMap(place => [", ", place]));
}

function exampleLines(group, report) {
  const [kind, , examples] = group;
  const lines = examples.map(example =>
    element("li", {}, element("b", {}, label(kind)), example[1] && " ", placeLink(example, report),
            example[2] && `: ${example[2]}`));
  return [...lines, theRest(group) && element("li", { className: "faint" }, theRest(group))];
}

function findingsCell(reel, report) {
  const cell = element("td", {}, ...reel.alarms.map(group => alarmLine(group, report)));
  const chips = reel.findings.map(([kind, count]) =>
    element("span", { className: "kind" }, label(kind), count > 1 && element("b", {}, ` ${numbers.format(count)}`)));
  if (chips.length > 0) {
    const lines = reel.findings.flatMap(group => exampleLines(group, report));
    cell.append(element("details", {}, element("summary", {}, ...chips), element("ul", {}, ...lines)));
  }
  if (!cell.hasChildNodes()) cell.append(element("span", { className: "faint" }, reel.checked ? "None" : "Not checked"));
  return cell;
}

function rowOf(reel) {
  const folder = reel.folder && `${root}${reel.folder}/`;
  const report = reel.report && `${folder}report.html`;
  const linked = (content, properties) =>
    folder ? element("a", { href: report || folder, ...properties }, content) : content;
  const picture = reel.picture
    ? element("img", { className: "picture", alt: "", loading: "lazy", src: folder + reel.picture })
    : element("span", { className: "picture" });
  const facts = [reel.reel && `reel ${reel.reel}`, reel.timecode && `from\u00a0${reel.timecode}`].filter(Boolean);
  const number = (className, value, format) =>
    element("td", { className: `number ${className}` }, typeof value === "number" && format(value));
  return element("tr", { className: reel.gravity > 0 ? "alarm" : "" },
    element("td", {}, linked(picture, { tabIndex: -1, ariaHidden: "true" })),
    element("th", { scope: "row" }, linked(element("bdi", {}, reel.name)), element("small", {}, facts.join(" \u00b7 ")),
            reel.verified && element("small", { className: "verified" }, "\u2713 Checksums match")),
    number("duration", reel.seconds, clockTime),
    number("shots", reel.shots, numbers.format),
    number("loudness", reel.loudness, value => `${value.toFixed(1).replace("-", "\u2212")} LUFS`),
    findingsCell(reel, report));
}

function countKinds(list) {
  const counts = new Map();
  for (const reel of list) for (const kind of reel.kinds) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return counts;
}

function show(change = {}) {
  view = { ...view, page: 1, ...change };
  const words = folded(view.search).split(/\s+/).filter(Boolean);
  const found = sorted(reels.filter(reel => view.kinds.every(kind => reel.kinds.includes(kind)) &&
                                            words.every(word => searchText(reel).includes(word))));
  const pages = Math.max(Math.ceil(found.length / rowsOnAPage), 1);
  view.page = Math.min(Math.max(Math.floor(view.page), 1), pages);
  const first = (view.page - 1) * rowsOnAPage;
  const shown = found.slice(first, first + rowsOnAPage);
  $("rows").replaceChildren(...shown.map(rowOf));
  $("nothing").hidden = found.length > 0;
  const range = pages > 1 ? `${numbers.format(first + 1)} to ${numbers.format(first + shown.length)} of ` : "";
  $("count").textContent = range + counted(found.length, found.length < reels.length ? "matching reel" : "reel");
  $("pages").hidden = pages === 1;
  $("page").value = view.page;
  $("page").max = $("last").textContent = pages;
  $("previous").disabled = view.page === 1;
  $("next").disabled = view.page === pages;
  if ($("search").value !== view.search) $("search").value = view.search;
  const counts = countKinds(found);
  for (const button of $("kinds").children) {
    button.ariaPressed = view.kinds.includes(button.value);
    button.classList.toggle("absent", !counts.has(button.value));
    button.lastChild.textContent = numbers.format(counts.get(button.value) ?? 0);
  }
  for (const button of document.querySelectorAll("[data-sort]")) {
    const order = { [button.dataset.sort]: "ascending", [`-${button.dataset.sort}`]: "descending" };
    button.parentElement.ariaSort = order[view.sort] ?? null;
  }
}

function update(change) {
  show(change);
  storeView();
  scrollTo(0, 0);
}

function showTotals() {
  const sum = key => reels.reduce((total, reel) => total + (reel[key] ?? 0), 0);
  const alarms = reels.filter(reel => reel.gravity > 0).length;
  const totals = [counted(reels.length, "reel"), sum("seconds") < 36_000 ? clockTime(sum("seconds"))
    : counted(Math.round(sum("seconds") / 3600), "hour")];
  if (reels.some(reel => "shots" in reel)) totals.push(counted(sum("shots"), "shot"));
  $("totals").append(totals.join(" \u00b7 "));
  if (alarms > 0) {
    $("totals").append(" \u00b7 ", element("b", {}, `${numbers.format(alarms)} need${alarms === 1 ? "s" : ""} attention`));
  }
  document.body.classList.toggle("silent", !reels.some(reel => "loudness" in reel));
}

function addKindButtons() {
  const rank = kind => alarmKinds.includes(kind) ? alarmKinds.indexOf(kind) : alarmKinds.length + (kind === noFindings);
  for (const kind of [...countKinds(reels).keys()].sort((one, other) => rank(one) - rank(other) || byName(one, other))) {
    const onclick = () => update({
      kinds: view.kinds.includes(kind) ? view.kinds.filter(other => other !== kind) : [...view.kinds, kind] });
    const className = alarmKinds.includes(kind) ? "kind alarm" : "kind";
    $("kinds").append(element("button", { className, value: kind, onclick }, `${label(kind)} `, element("b", {})));
  }
}

// A heading sorts in its usual order, then in reverse, and then gives the default order back.
for (const button of document.querySelectorAll("[data-sort]")) {
  const column = button.dataset.sort;
  const cycle = column === "name" ? [column, `-${column}`, ""] : [`-${column}`, column, ""];
  button.onclick = () => update({ sort: cycle[cycle.indexOf(view.sort) + 1] ?? cycle[0] });
}
$("search").oninput = () => update({ search: $("search").value });
$("clear").onclick = () => update({ search: "", kinds: [] });
$("previous").onclick = () => update({ page: view.page - 1 });
$("next").onclick = () => update({ page: view.page + 1 });
$("page").onchange = () => update({ page: Number($("page").value) || 1 });
addEventListener("hashchange", () => show(readView()));
addEventListener("keydown", event => {
  if (event.key !== "/" || event.target === $("search") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  $("search").select();
  $("search").focus();
});
showTotals();
addKindButtons();
show(view);
