import { api } from "../parts/api.js";
import {
  actions,
  badge,
  button,
  h,
  link,
  notice,
  panel,
  quoted,
  readable,
  removeButton,
  table,
  tell,
} from "../parts/elements.js";
import { live } from "../parts/live.js";
import { number, t } from "../parts/wording.js";
import { causeName } from "./causes.js";
import { sourceAdder, sourceEditor } from "./source-forms.js";

export async function sources({ edit }) {
  if (edit) return sourceEditor(edit);
  const view = await live(
    () => api("GET", "status"),
    (status) => draw(status, act),
    2,
  );

  /** An action on one source, for a button. */
  function act(method, path, source, done) {
    return async () => {
      await api(method, path, { source: source.id });
      tell(done);
      await view.refresh();
    };
  }

  return [view, panel(t("Add a source"), sourceAdder(view.refresh))];
}

function draw({ documents, urls, sources, refused_configuration }, act) {
  const figures = [
    [t("Searchable"), documents],
    [t("URLs waiting"), urls.waiting],
    [t("Being fetched"), urls.running],
    [t("Complete"), urls.complete],
    [t("In error"), urls.error],
  ].map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, number(value))));
  const headings = [t("Source"), t("State"), t("Progress"), [t("Pages")], t("Actions")];
  const rows = sources.map((source) => row(source, act));
  return [
    refused_configuration && refusalNotice(refused_configuration),
    sources.map((source) => (source.held ? heldNotice : alarmNotice)(source, act)),
    h("dl", { class: "figures" }, figures),
    panel(t("Crawling"), table(headings, rows, t("There are no sources yet. Add one below."))),
  ];
}

function refusalNotice(reason) {
  const advice = t("The earlier settings hold. Mend the file, or the server may not start again.");
  return notice([h("strong", {}, t("The configuration file was refused.")), " ", quoted(reason), " ", advice]);
}

function alarmNotice(source, act) {
  const { name, withdrawn, failing } = source;
  if (!withdrawn && !failing) return null;
  const trouble = withdrawn ? t("{name} has shrunk.", source) : t("{name} is failing.", source);
  const advice = t("Monitoring fails until you confirm that this is meant.");
  return notice(
    [h("strong", {}, trouble), " ", quoted(withdrawn ?? failing), " ", advice],
    button(t("Confirm"), act("POST", "sources/confirm", source, t("Confirmed.")), { about: name }),
  );
}

function heldNotice(source, act) {
  const advice = t("Its pages stay searchable until you confirm, or the site recovers.");
  return notice(
    [h("strong", {}, t("{name} is held.", source)), " ", quoted(source.held), " ", advice],
    link("pages", { source: source.id, held: true }, t("List the pages")),
    button(t("Confirm"), act("POST", "sources/confirm", source, t("The held changes go ahead.")), {
      about: source.name,
      question: t("Let these changes to {name} reach the index?", source),
    }),
  );
}

function row(source, act) {
  const { name, location, urls, problem, stale, full, causes, options } = source;
  const advice = (option) => t("To read them, edit the source and choose “{option}”.", { option });
  const byCause = Object.entries(causes).map(([cause, count], index) => [
    index > 0 && " · ",
    link("pages", { source: source.id, cause }, `${causeName(cause)}: ${number(count)}`),
  ]);
  const notes = [
    name !== location && readable(location),
    source.groups.length > 0 && t("Only for {groups}", { groups: source.groups.join(", ") }),
    problem && quoted(problem),
    stale && quoted(stale),
    full && t("It has reached its most pages."),
    byCause,
    causes.needs_render && !(options.render || options.render_all) && advice(t("Render the pages that need JavaScript")),
    causes.needs_ocr && !options.ocr && advice(t("Recognise the text of scans")),
    source.unserved?.length > 0 && t("The stack cannot read these itself. Run “sontra work” on a machine of yours."),
  ];
  const done = urls.complete + urls.error;
  const known = done + urls.waiting + urls.running;
  return [
    [h("strong", {}, readable(name)), notes.filter(Boolean).map((note) => h("small", {}, note))],
    state(source),
    [
      h("progress", { "value": done, "max": known || 1, "aria-label": t("Progress of {name}", source) }),
      h("small", {}, t("{done} of {known} URLs", { done: number(done), known: number(known) })),
    ],
    number(source.pages),
    actions(source.state !== "removing" && buttons(source, act)),
  ];
}

function state({ state, held, stale, problem, full, urls }) {
  if (state !== "active") return badge(state === "paused" ? t("paused") : t("removing"), "warn");
  if (held) return badge(t("held"), "warn");
  if (stale || problem) return badge(problem ? t("failing") : t("stale"), "bad");
  return badge(urls.running || (urls.waiting && !full) ? t("crawling") : t("up to date"));
}

function buttons(source, act) {
  const about = source.name;
  const [label, path, done] =
    source.state === "paused"
      ? [t("Resume"), "sources/resume", t("The source is resumed.")]
      : [t("Pause"), "sources/pause", t("The source is paused. Its pages stay searchable.")];
  return [
    link("sources", { edit: source.id }, t("Edit"), { "class": "button", "aria-label": `${t("Edit")} ${about}` }),
    button(label, act("POST", path, source, done), { about, key: `pause ${source.id}` }),
    button(t("Recrawl"), act("POST", "sources/recrawl", source, t("Every page of the source is due now.")), { about }),
    removeButton(
      about,
      t("Remove {name}, and take its documents out of the index?", source),
      act("DELETE", "sources", source, t("The source and its documents are being removed.")),
    ),
  ];
}
