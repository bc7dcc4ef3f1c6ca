// The pieces of a hit, for the list under the field and for full results.

import { element } from "../dom.js";
import { fieldLabel, valueLabel } from "./values.js";

const LEAD = 30;
const MOST_FIELDS = 8;
const MOST_VALUES = 6;

export function title(hit) {
  return element("span", { part: "title" }, hit.title || hit.url || hit.id);
}

export function badges(hit, say) {
  return [
    hit.pinned && element("span", { part: "badge pin" }, say.pinned),
    hit.by_meaning && !hit.pinned && element("span", { part: "badge meaning" }, say.byMeaning),
    hit.type !== "web" && hit.filetype && element("span", { part: "badge" }, hit.filetype.toUpperCase()),
  ];
}

/** Where few lines show, `brief` begins shortly before the first match, at the start of a word. */
export function snippet(hit, brief) {
  // Highlights count code points, where JavaScript's own offsets count UTF-16 units.
  const letters = [...hit.snippet];
  const first = hit.highlights[0]?.[0] ?? 0;
  let done = brief && first > 2 * LEAD ? letters.lastIndexOf(" ", first - LEAD) + 1 : 0;
  const pieces = done ? ["… "] : [];
  for (const [start, end] of hit.highlights) {
    pieces.push(letters.slice(done, start).join(""), element("mark", {}, letters.slice(start, end).join("")));
    done = end;
  }
  return element("span", { part: "snippet" }, pieces, letters.slice(done).join(""));
}

/** The address as people read it, and the date. */
export function source(hit, say) {
  const style = { dateStyle: "medium", timeZone: "UTC" };
  const date = hit.date && new Date(hit.date).toLocaleDateString(say.language, style);
  const address = /^https?:/i.test(hit.url) && decoded(hit.url.replace(/^https?:\/\//i, ""));
  return element("span", { part: "source" }, [date, address].filter(Boolean).join(" · "));
}

/** Of too many, those that the results are narrowed or sorted by are kept. */
export function fieldValues(hit, fields, search, say) {
  const held = fields.filter(({ name }) => Object.hasOwn(hit.fields, name));
  const leads = ({ name }) => Boolean(search[`f.${name}`] || search.sort?.startsWith(name));
  const kept = held.toSorted((one, other) => leads(other) - leads(one)).slice(0, MOST_FIELDS);
  const entry = (field) => {
    const values = [hit.fields[field.name]].flat().map((value) => valueLabel(field, value, say));
    const text = (values.length > MOST_VALUES ? [...values.slice(0, MOST_VALUES), "…"] : values).join(", ");
    return element("div", { part: "field" }, element("dt", {}, fieldLabel(field)), " ", element("dd", {}, text));
  };
  return held.length > 0 && element("dl", { part: "fields" }, held.filter((field) => kept.includes(field)).map(entry));
}

function decoded(address) {
  try {
    return decodeURI(address);
  } catch {
    return address;
  }
}
