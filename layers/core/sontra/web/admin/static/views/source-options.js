// A field for each option of a source, by its name in sontra.toml.

import { h, pair } from "../parts/elements.js";
import { choice, duration, group, keyed, lines, names, numeric, prose, rows, secret, text, toggle } from "../parts/fields.js";
import { t } from "../parts/wording.js";

const section = (title, fields) => group(fields, (...nodes) => h("fieldset", {}, h("legend", {}, title), pair(nodes)));

/** A stored header's value goes by its name, so that cannot change. */
function header(entry) {
  const stored = entry?.value === null;
  const placeholder = stored && t("Stored. Type to replace it");
  return group({
    key: text(t("Header name"), { required: true, readonly: stored }),
    value: secret(t("Header value"), { required: !stored, placeholder }),
  })(entry);
}

const FIELD_RULE = group({
  key: text(t("Field name"), { required: true, placeholder: "campus" }),
  value: text(t("Rule"), { placeholder: t("The meta tag or JSON-LD property of that name") }),
});

export const basics = (leading) =>
  group({
    ...leading,
    delay: numeric(t("Seconds between requests"), {
      min: 0,
      max: 300,
      step: "any",
      placeholder: "1",
      about: t("0 also allows parallel requests; for your own sites."),
    }),
  });

export const name = text(t("Name"), { about: t("A short name for commands and the console.") });

export const baseUrl = text(t("Public address"), { type: "url", about: t("Where the folder's files are published.") });

const patterns = t("One pattern a line, as `/print/`, `*.pdf` or `re:/v\\d+/`.");
const selectors = t("One CSS selector a line.");

export const SECTIONS = [
  section(t("What is crawled"), {
    scope: choice(t("Scope"), {
      folder: t("The folder of the address"),
      host: t("The whole host"),
      domain: t("The domain and its subdomains"),
    }),
    order: choice(t("Order"), {
      priority: t("The most important first"),
      breadth: t("Breadth first"),
      depth: t("Depth first"),
      random: t("At random"),
    }),
    include: lines(t("Include"), { about: patterns }),
    exclude: lines(t("Exclude"), { about: patterns }),
    max_pages: numeric(t("Most pages"), { min: 1, placeholder: t("No limit") }),
    max_depth: numeric(t("Most links deep"), { min: 0, placeholder: t("No limit") }),
    sitemaps: lines(t("Sitemaps"), { about: t("Those that robots.txt does not name, one a line.") }),
    linked_documents: toggle(t("Also read PDF and office files linked outside the scope")),
  }),
  section(t("What is kept"), {
    keep: lines(t("Index only these elements"), { about: selectors }),
    drop: lines(t("Leave out these elements"), { about: selectors }),
    articles: toggle(t("Index only each page's main article")),
    media: toggle(t("Index images and videos"), true),
    keep_assets: toggle(t("Keep images and styles for cached copies")),
    fields: keyed(
      rows(t("Fields"), FIELD_RULE, {
        add: t("Add a field"),
        about: t(
          "Values to filter and sort by. Rules are like `meta:author`, `jsonld:offers.price`, `css:.fee`, `url:/courses/*/` and `value:Vinh`.",
        ),
      }),
    ),
  }),
  section(t("Scripts and scans"), {
    render: toggle(t("Render the pages that need JavaScript")),
    ocr: toggle(t("Recognise the text of scans")),
    render_all: toggle(t("Render every page")),
    render_images: toggle(t("Fetch images and fonts while rendering")),
    render_hosts: lines(t("Other hosts that rendered pages may load from"), {
      about: t("One a line, as `cdn.example.com` or `*.example.com`."),
    }),
  }),
  section(t("Pace"), {
    reread: duration(t("Revisit every"), { about: t("As `12h` or `7d`. Empty follows how each page changes.") }),
    timeout: numeric(t("Seconds allowed for a fetch"), { min: 0.001, max: 120, step: "any", placeholder: "30" }),
    fetchers: numeric(t("Workers on one host"), { min: 1, max: 16, placeholder: t("Automatic") }),
    regions: lines(t("Only in these regions"), { about: t("One a line. Empty for all.") }),
  }),
  section(t("Access"), {
    groups: names(t("Only for these groups"), {
      placeholder: t("Everyone"),
      about: t("Separated by commas. Only a visitor whose key or token has one of them finds these pages."),
    }),
    allow_private: toggle(t("Allow private and loopback networks for this source")),
    verify_tls: toggle(t("Check the site's certificate"), true),
    allow_networks: lines(t("Allow just these private networks"), { about: t("One a line, as `10.1.0.0/16`.") }),
    ca: prose(t("Further certificates to trust"), { about: t("The text of a PEM file.") }),
    headers: keyed(
      rows(t("Request headers"), header, {
        add: t("Add a header"),
        about: t("For a site behind a login, with groups or on a private engine. Values are never shown again."),
      }),
    ),
  }),
];
