// Runs before a page's own scripts. It notes what the page is waiting for. The browser's lack of a network, and not
// this file, is what confines a page.
(() => {
  const SOON = 2000;
  const LONGEST_CHAIN = 3;
  const PLACEHOLDER = /^\W*(?:loading|please wait|đang tải|đang nạp|vui lòng (?:chờ|đợi)).{0,40}$/imu;
  const { setTimeout, clearTimeout, IntersectionObserver } = window;
  const { attachShadow } = Element.prototype;
  const timers = new Set();
  const shadows = new Map();
  let chain = 0;
  let isLazy = false;

  // A timer that keeps setting itself is a clock or an animation, and is not waited for.
  window.setTimeout = (job, delay, ...rest) => {
    if (typeof job !== "function") return setTimeout(job, delay, ...rest);
    const link = chain + 1;
    const id = setTimeout(() => {
      timers.delete(id);
      chain = link;
      try {
        job.apply(window, rest);
      } finally {
        chain = 0;
      }
    }, delay);
    if (!(delay > SOON) && link <= LONGEST_CHAIN) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };
  window.IntersectionObserver = class extends IntersectionObserver {
    observe(target) {
      isLazy ||= target.localName !== "img" && target.localName !== "a" && !/^h\d$/.test(target.localName);
      super.observe(target);
    }
  };
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadows.set(this, root);
    return root;
  };
  // Such an address would be handed to another program.
  window.navigation?.addEventListener("navigate", (event) => {
    if (!/^https?:/.test(event.destination.url)) event.preventDefault();
  });

  function state() {
    const hosts = [...shadows].filter(([host]) => host.isConnected);
    const parts = [document.body, ...hosts.flatMap(([, root]) => [...root.children])];
    const text = parts.map((part) => (part?.checkVisibility() && part.innerText) || "").join("\n");
    let digest = 0;
    // Without digits, a clock or a countdown is no change.
    for (const letter of text.replace(/\d/g, "")) digest = (digest * 31 + letter.codePointAt(0)) | 0;
    return {
      digest,
      is_parsing: document.readyState !== "complete",
      has_timers: timers.size > 0,
      is_unfinished: !text.trim() || (text.length < 3000 && PLACEHOLDER.test(text)),
      lazy_height: isLazy ? (document.documentElement?.scrollHeight ?? 0) : 0,
    };
  }

  /** The nodes that are shown inside one, with shadow trees and their slots resolved. */
  function childrenOf(node) {
    const assigned = node.assignedNodes?.() ?? [];
    return assigned.length ? assigned : (node.shadowRoot ?? shadows.get(node) ?? node).childNodes;
  }

  function copy(node, inert) {
    const clone = inert.importNode(node, false);
    for (const child of childrenOf(node)) {
      const isCode = child.localName === "script" && child.type !== "application/ld+json";
      const isIdle = child.nodeType === Node.COMMENT_NODE || ["noscript", "template"].includes(child.localName);
      if (!isCode && !isIdle) clone.append(copy(child, inert));
    }
    return clone;
  }

  /** The page as HTML without scripts, or null if that is longer than `most`. */
  function snapshot(asked, most) {
    const inert = document.implementation.createHTMLDocument();
    const root = copy(document.documentElement, inert);
    const head = root.querySelector("head") ?? root;
    const add = (tag, attributes) => head.prepend(Object.assign(inert.createElement(tag), attributes));
    // A router may have moved on to another of its addresses.
    if (location.href !== asked) {
      add("base", { href: document.baseURI });
      add("link", { rel: "alternate", href: location.href });
    }
    const markup = `<!doctype html>${root.outerHTML}`;
    return markup.length > most ? null : markup.toWellFormed();
  }

  Object.defineProperty(window, "__sontra", { value: Object.freeze({ state, snapshot }) });
})();
